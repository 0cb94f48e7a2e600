"""PipelineXLab's Python SDK. Everything public is in `from pipelinexlab import px`."""
