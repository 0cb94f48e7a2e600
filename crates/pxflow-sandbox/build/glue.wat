;; The exports of the `interpreter` world, written against CPython's C API so that no C compiler is
;; needed. The prelinker treats this as one more shared library, and its symbols come first.
(module
  (@dylink.0 (mem-info (memory 512 4)))
  (import "env" "memory" (memory 0))
  (import "env" "__memory_base" (global $base i32))
  (import "GOT.mem" "errno" (global $errno (mut i32)))
  (import "env" "__prelink_start" (func $start_libraries))
  (import "env" "__wasilibc_reset_preopens" (func $drop_handles))
  (import "env" "free" (func $free (param i32)))
  (import "env" "Py_InitializeEx" (func $Py_InitializeEx (param i32)))
  (import "env" "PyImport_ImportModule" (func $PyImport_ImportModule (param i32) (result i32)))
  (import "env" "PyObject_GetAttrString" (func $PyObject_GetAttrString (param i32 i32) (result i32)))
  (import "env" "PyObject_CallObject" (func $PyObject_CallObject (param i32 i32) (result i32)))
  (import "env" "Py_BuildValue" (func $Py_BuildValue (param i32 i32) (result i32)))
  (import "env" "PyArg_ParseTuple" (func $PyArg_ParseTuple (param i32 i32 i32) (result i32)))
  (import "env" "PyErr_Print" (func $PyErr_Print))
  (import "env" "PyImport_AddModule" (func $PyImport_AddModule (param i32) (result i32)))
  (import "env" "PyModule_AddFunctions" (func $PyModule_AddFunctions (param i32 i32) (result i32)))
  (import "GOT.func" "host_progress" (global $host_progress (mut i32)))
  (import "GOT.func" "host_secret" (global $host_secret (mut i32)))
  (import "GOT.func" "host_fetch" (global $host_fetch (mut i32)))
  (import "pipelinexlab:guest/host@0.1.0" "progress" (func $progress (param f64 i32 i32)))
  (import "pipelinexlab:guest/host@0.1.0" "secret" (func $secret (param i32 i32 i32)))
  (import "pipelinexlab:guest/host@0.1.0" "fetch" (func $fetch (param i32 i32 i32 i32 i32 i32 i32 i32 i32)))

  ;; From $base: 0..96 and 384..512 text, 96 and 100 the two Python functions, 128..160 variadic arguments,
  ;; 192..224 the canonical ABI's return area, 256..320 parsed arguments, 320..384 the table of methods.
  (data (global.get $base) "pipelinexlab._runner.entry\00")
  (data (i32.add (global.get $base) (i32.const 32)) "execute\00prepare\00")
  (data (i32.add (global.get $base) (i32.const 48)) "y#y#y#y#\00")
  (data (i32.add (global.get $base) (i32.const 64)) "iy#y#|y#i\00")
  (data (i32.add (global.get $base) (i32.const 80)) "dy#\00iy#\00iiy#y#\00")
  (data (i32.add (global.get $base) (i32.const 384)) "_pipelinexlab_host\00")
  (data (i32.add (global.get $base) (i32.const 416)) "progress\00")
  (data (i32.add (global.get $base) (i32.const 432)) "secret\00")
  (data (i32.add (global.get $base) (i32.const 448)) "fetch\00")

  (func $at (param $offset i32) (result i32)
    (i32.add (global.get $base) (local.get $offset)))

  ;; The runner returns its failures, so a null here is a fault in the runner itself.
  (func $checked (param $value i32) (result i32)
    (if (i32.eqz (local.get $value)) (then (call $PyErr_Print) (unreachable)))
    (local.get $value))

  (func $free_unless_empty (param $pointer i32) (param $length i32)
    (if (local.get $length) (then (call $free (local.get $pointer)))))

  ;; Makes the eight variadic arguments point at places $step bytes apart, from $first.
  (func $point_at (param $first i32) (param $step i32) (local $index i32)
    (loop $each
      (i32.store offset=128 (call $at (i32.shl (local.get $index) (i32.const 2)))
        (call $at (i32.add (local.get $first) (i32.mul (local.get $index) (local.get $step)))))
      (local.set $index (i32.add (local.get $index) (i32.const 1)))
      (br_if $each (i32.lt_u (local.get $index) (i32.const 8)))))

  ;; One PyMethodDef, with METH_VARARGS.
  (func $method (param $place i32) (param $name i32) (param $function i32)
    (i32.store (call $at (local.get $place)) (call $at (local.get $name)))
    (i32.store offset=4 (call $at (local.get $place)) (local.get $function))
    (i32.store offset=8 (call $at (local.get $place)) (i32.const 1)))

  (func (export "start") (local $entry i32)
    (call $start_libraries)
    (call $Py_InitializeEx (i32.const 0))
    (call $method (i32.const 320) (i32.const 416) (global.get $host_progress))
    (call $method (i32.const 336) (i32.const 432) (global.get $host_secret))
    (call $method (i32.const 352) (i32.const 448) (global.get $host_fetch))
    (drop (call $PyModule_AddFunctions
      (call $checked (call $PyImport_AddModule (call $at (i32.const 384)))) (call $at (i32.const 320))))
    (local.set $entry (call $checked (call $PyImport_ImportModule (global.get $base))))
    (i32.store offset=96 (global.get $base)
      (call $checked (call $PyObject_GetAttrString (local.get $entry) (call $at (i32.const 32)))))
    (i32.store offset=100 (global.get $base)
      (call $checked (call $PyObject_GetAttrString (local.get $entry) (call $at (i32.const 40))))))

  ;; Makes the $index-th pair of variadic arguments a byte string.
  (func $pair (param $index i32) (param $pointer i32) (param $length i32)
    (i32.store offset=128 (call $at (i32.shl (local.get $index) (i32.const 3))) (local.get $pointer))
    (i32.store offset=132 (call $at (i32.shl (local.get $index) (i32.const 3))) (local.get $length)))

  ;; Calls $function with the byte strings that $format takes from the variadic arguments, and frees them.
  ;; It returns (0, json, data) or (1, message, traceback, location, kind), which is word for word a
  ;; `result<values, failure>`.
  (func $call (param $function i32) (param $format i32) (param $count i32) (result i32) (local $object i32)
    (local.set $object
      (call $checked (call $Py_BuildValue (call $at (local.get $format)) (call $at (i32.const 128)))))
    (loop $each
      (local.set $count (i32.sub (local.get $count) (i32.const 1)))
      (call $free_unless_empty
        (i32.load offset=128 (call $at (i32.shl (local.get $count) (i32.const 3))))
        (i32.load offset=132 (call $at (i32.shl (local.get $count) (i32.const 3)))))
      (br_if $each (local.get $count)))
    (local.set $object
      (call $checked (call $PyObject_CallObject (local.get $function) (local.get $object))))
    (call $point_at (i32.const 192) (i32.const 4))
    (drop (call $checked
      (call $PyArg_ParseTuple (local.get $object) (call $at (i32.const 64)) (call $at (i32.const 128)))))
    (call $at (i32.const 192)))

  (func (export "execute") (param i32 i32 i32 i32 i32 i32 i32 i32) (result i32)
    (call $pair (i32.const 0) (local.get 0) (local.get 1))
    (call $pair (i32.const 1) (local.get 2) (local.get 3))
    (call $pair (i32.const 2) (local.get 4) (local.get 5))
    (call $pair (i32.const 3) (local.get 6) (local.get 7))
    (call $call (i32.load offset=96 (global.get $base)) (i32.const 48) (i32.const 4)))

  (func (export "prepare") (param i32 i32 i32 i32) (result i32)
    (call $pair (i32.const 0) (local.get 0) (local.get 1))
    (call $pair (i32.const 1) (local.get 2) (local.get 3))
    (call $call (i32.load offset=100 (global.get $base)) (i32.const 52) (i32.const 2)))

  ;; The module `_pipelinexlab_host`: the `host` interface, over byte strings.
  (func $parse (param $arguments i32) (param $format i32) (result i32)
    (call $point_at (i32.const 256) (i32.const 8))
    (call $PyArg_ParseTuple (local.get $arguments) (call $at (local.get $format)) (call $at (i32.const 128))))

  (func $parsed (param $index i32) (result i32)
    (i32.load offset=256 (call $at (i32.shl (local.get $index) (i32.const 3)))))

  (func (export "host_progress") (param i32 i32) (result i32)
    (if (i32.eqz (call $parse (local.get 1) (i32.const 80))) (then (return (i32.const 0))))
    (call $progress (f64.load offset=256 (global.get $base)) (call $parsed (i32.const 1)) (call $parsed (i32.const 2)))
    ;; An empty format builds None.
    (call $Py_BuildValue (call $at (i32.const 56)) (i32.const 0)))

  ;; Returns (0, value) or (1, why not).
  (func (export "host_secret") (param i32 i32) (result i32)
    (if (i32.eqz (call $parse (local.get 1) (i32.const 54))) (then (return (i32.const 0))))
    (i32.store offset=192 (global.get $base) (i32.const 0))
    (call $secret (call $parsed (i32.const 0)) (call $parsed (i32.const 1)) (call $at (i32.const 192)))
    (call $Py_BuildValue (call $at (i32.const 84)) (call $at (i32.const 192)))
    (call $free_unless_empty (i32.load offset=196 (global.get $base)) (i32.load offset=200 (global.get $base))))

  ;; Returns (0, status, headers, body) or (1, 0, why not, b"").
  (func (export "host_fetch") (param i32 i32) (result i32)
    (if (i32.eqz (call $parse (local.get 1) (i32.const 48))) (then (return (i32.const 0))))
    (i32.store offset=192 (global.get $base) (i32.const 0))
    (call $fetch
      (call $parsed (i32.const 0)) (call $parsed (i32.const 1)) (call $parsed (i32.const 2)) (call $parsed (i32.const 3))
      (call $parsed (i32.const 4)) (call $parsed (i32.const 5)) (call $parsed (i32.const 6)) (call $parsed (i32.const 7))
      (call $at (i32.const 192)))
    (if (i32.load offset=192 (global.get $base))
      (then
        (i64.store offset=200 (global.get $base) (i64.load offset=196 (global.get $base)))
        (i32.store offset=196 (global.get $base) (i32.const 0))
        (i64.store offset=208 (global.get $base) (i64.const 1))))
    (call $Py_BuildValue (call $at (i32.const 88)) (call $at (i32.const 192)))
    (call $free_unless_empty (i32.load offset=200 (global.get $base)) (i32.load offset=204 (global.get $base)))
    (call $free_unless_empty (i32.load offset=208 (global.get $base)) (i32.load offset=212 (global.get $base))))

  ;; libc opens its folders and stdio again when they are next used.
  (func (export "snapshot") (result i32)
    (call $drop_handles)
    (i32.store offset=192 (global.get $base) (i32.const 0))
    (i32.store offset=196 (global.get $base) (i32.shl (memory.size) (i32.const 16)))
    (call $at (i32.const 192)))

  ;; There is no network. `socket` fails with EACCES and `getaddrinfo` with EAI_SYSTEM, which Python
  ;; raises as PermissionError.
  (func (export "socket") (param i32 i32 i32) (result i32)
    (i32.store (global.get $errno) (i32.const 2))
    (i32.const -1))
  (func (export "getaddrinfo") (param i32 i32 i32 i32) (result i32)
    (i32.store (global.get $errno) (i32.const 2))
    (i32.const -11))

  ;; Every extension module is built in, and there is no `main`.
  (func (export "dlopen") (param i32 i32) (result i32) (i32.const 0))
  (func (export "dlsym") (param i32 i32) (result i32) (i32.const 0))
  (func (export "dlerror") (result i32) (i32.const 0))
  (func (export "__main_argc_argv") (param i32 i32) (result i32) (unreachable)))
