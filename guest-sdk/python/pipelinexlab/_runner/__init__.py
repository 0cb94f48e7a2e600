"""What runs inside the sandbox: Function calls, and the evaluation of Flow files."""
