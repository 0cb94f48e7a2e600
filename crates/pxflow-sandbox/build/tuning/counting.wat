;; Linked first into the interpreter that makes `profile.txt`, and never into the one that is shipped.
(module
  (@dylink.0 (mem-info (memory 8388608 4)))
  (import "env" "memory" (memory 0))
  (import "env" "__memory_base" (global $table i32))
  (import "env" "PyBytes_FromStringAndSize" (func $bytes (param i32 i32) (result i32)))

  ;; A hash table of 2^19 entries: a site, what came of it, and a count of 64 bits.
  (func $count (export "count") (param $outcome i32) (param $site i32) (result i32) (local $key i64) (local $slot i32) (local $at i32)
    (local.set $key (i64.or (i64.extend_i32_u (local.get $site)) (i64.shl (i64.extend_i32_u (local.get $outcome)) (i64.const 32))))
    (local.set $slot (i32.wrap_i64 (i64.shr_u (i64.mul (local.get $key) (i64.const 0x9e3779b97f4a7c15)) (i64.const 45))))
    (loop $probe
      (local.set $at (i32.add (global.get $table) (i32.shl (local.get $slot) (i32.const 4))))
      (local.set $slot (i32.and (i32.add (local.get $slot) (i32.const 1)) (i32.const 0x7ffff)))
      (br_if $probe (i32.and
        (i64.ne (i64.load (local.get $at)) (local.get $key))
        (i64.ne (i64.load offset=8 (local.get $at)) (i64.const 0)))))
    (i64.store (local.get $at) (local.get $key))
    (i64.store offset=8 (local.get $at) (i64.add (i64.load offset=8 (local.get $at)) (i64.const 1)))
    (local.get $outcome))

  ;; Python reads the table as if it were a secret.
  (func (export "host_secret") (param i32 i32) (result i32)
    (call $bytes (global.get $table) (i32.const 8388608))))
