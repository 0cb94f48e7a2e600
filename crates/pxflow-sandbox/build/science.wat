;; Supplies what `glue.wat` needs and python.wasm lacks, so that one glue serves both interpreters.
;; An export `replace:NAME` takes the place of python.wasm's function NAME.
(module
  (import "env" "memory" (memory 0))
  (import "env" "__memory_base" (global $base i32))
  (import "env" "_initialize" (func $run_constructors))
  ;; CPython has an `init_interpreter` too, so the launcher's is named by its index.
  (import "env" "init_interpreter#52" (func $init_interpreter (param i32)))
  (import "env" "run_private" (func $run_source (param i32)))
  (import "env" "realloc" (func $realloc (param i32 i32) (result i32)))
  (import "env" "PyErr_BadArgument" (func $PyErr_BadArgument (result i32)))
  (import "env" "PyThreadState_Get" (func $PyThreadState_Get (result i32)))
  (import "env" "PyUnstable_ThreadState_SetStackProtection" (func $limit_stack (param i32 i32 i32) (result i32)))

  ;; The launcher isolates Python, which then ignores every PYTHON* variable.
  (data (global.get $base)
    "import io, sys\n"
    "sys.path.append('/usr/local/lib/python3.15/site-packages')\n"
    "for fd, name in (1, 'stdout'), (2, 'stderr'):\n"
    "    raw = io.FileIO(fd, 'w', closefd=False)\n"
    "    stream = io.TextIOWrapper(raw, 'utf-8', 'backslashreplace', write_through=True)\n"
    "    setattr(sys, name, stream)\n"
    "    setattr(sys, f'__{name}__', stream)\n\00")

  (func (export "__prelink_start")
    ;; Until this byte is set, the module fakes a stopped clock and returns zeros as random bytes.
    (i32.store8 (i32.const 27524484) (i32.const 1))
    (call $run_constructors))

  (func (export "Py_InitializeEx") (param i32)
    ;; 1 fixes the hash seed at 0.
    (call $init_interpreter (i32.const 1))
    ;; The launcher allows C recursion only the top 128 KiB of the stack, for hosts with little of their own.
    (drop (call $limit_stack (call $PyThreadState_Get) (i32.const 0xc00000) (i32.const 0x400000)))
    (call $run_source (global.get $base)))

  ;; malloc aligns to 16. An empty list gets no allocation, as the glue never frees one.
  (func (export "cabi_realloc") (param $old i32) (param i32) (param $align i32) (param $size i32) (result i32)
    (if (i32.eqz (local.get $size)) (then (return (local.get $align))))
    (local.tee $old (call $realloc (select (local.get $old) (i32.const 0) (local.get 1)) (local.get $size)))
    (if (i32.eqz (local.get $old)) (then (unreachable))))

  ;; The only callers of the three imports whose places our `host` imports take. 58 is ENOTSUP.
  (func (export "replace:host_call") (param i32 i32) (result i32) (call $PyErr_BadArgument))
  (func (export "replace:__wasi_sock_accept") (param i32 i32 i32) (result i32) (i32.const 58))
  (func (export "replace:__wasi_sock_recv") (param i32 i32 i32 i32 i32 i32) (result i32) (i32.const 58)))
