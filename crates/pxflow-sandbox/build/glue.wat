;; The exports of the `interpreter` world, written against CPython's C API so that no C compiler is
;; needed. The prelinker treats this as one more shared library, and its symbols come first.
(module
  (@dylink.0 (mem-info (memory 256 4)))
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

  ;; From $base: 0..80 text, 96 and 100 the two Python functions, 128..160 variadic arguments,
  ;; 192..224 the canonical ABI's return area.
  (data (global.get $base) "pipelinexlab._runner.entry\00")
  (data (i32.add (global.get $base) (i32.const 32)) "execute\00prepare\00")
  (data (i32.add (global.get $base) (i32.const 48)) "(y#y#)\00")
  (data (i32.add (global.get $base) (i32.const 64)) "iy#|y#y#i\00")

  (func $at (param $offset i32) (result i32)
    (i32.add (global.get $base) (local.get $offset)))

  ;; The runner returns its failures, so a null here is a fault in the runner itself.
  (func $checked (param $value i32) (result i32)
    (if (i32.eqz (local.get $value)) (then (call $PyErr_Print) (unreachable)))
    (local.get $value))

  (func (export "start") (local $entry i32)
    (call $start_libraries)
    (call $Py_InitializeEx (i32.const 0))
    (local.set $entry (call $checked (call $PyImport_ImportModule (global.get $base))))
    (i32.store offset=96 (global.get $base)
      (call $checked (call $PyObject_GetAttrString (local.get $entry) (call $at (i32.const 32)))))
    (i32.store offset=100 (global.get $base)
      (call $checked (call $PyObject_GetAttrString (local.get $entry) (call $at (i32.const 40))))))

  ;; Calls $function with two byte strings. It returns (0, value) or
  ;; (1, message, traceback, location, kind), which is word for word a `result<list<u8>, failure>`.
  (func $call (param $function i32) (param $a i32) (param $a_len i32) (param $b i32) (param $b_len i32)
    (result i32) (local $object i32) (local $word i32)
    (i32.store offset=128 (global.get $base) (local.get $a))
    (i32.store offset=132 (global.get $base) (local.get $a_len))
    (i32.store offset=136 (global.get $base) (local.get $b))
    (i32.store offset=140 (global.get $base) (local.get $b_len))
    (local.set $object
      (call $checked (call $Py_BuildValue (call $at (i32.const 48)) (call $at (i32.const 128)))))
    (if (local.get $a_len) (then (call $free (local.get $a))))
    (if (local.get $b_len) (then (call $free (local.get $b))))
    (local.set $object
      (call $checked (call $PyObject_CallObject (local.get $function) (local.get $object))))
    (loop $point_at_the_return_area
      (i32.store offset=128 (call $at (local.get $word))
        (i32.add (call $at (i32.const 192)) (local.get $word)))
      (local.set $word (i32.add (local.get $word) (i32.const 4)))
      (br_if $point_at_the_return_area (i32.lt_u (local.get $word) (i32.const 32))))
    (drop (call $checked
      (call $PyArg_ParseTuple (local.get $object) (call $at (i32.const 64)) (call $at (i32.const 128)))))
    (call $at (i32.const 192)))

  (func (export "execute") (param i32 i32 i32 i32) (result i32)
    (call $call (i32.load offset=96 (global.get $base)) (local.get 0) (local.get 1) (local.get 2) (local.get 3)))

  (func (export "prepare") (param i32 i32 i32 i32) (result i32)
    (call $call (i32.load offset=100 (global.get $base)) (local.get 0) (local.get 1) (local.get 2) (local.get 3)))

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
