;; Quicker forms of what CPython asks of libc most. They come before libc, so theirs are the symbols in use.
(module
  (@dylink.0 (mem-info (memory 272 4)))
  (import "env" "memory" (memory 0))
  (import "env" "__memory_base" (global $lists i32))
  (import "env" "__libc_malloc" (func $libc_malloc (param i32) (result i32)))
  (import "env" "__libc_free" (func $libc_free (param i32)))

  ;; This CPython has no allocator of its own for small objects. So freed chunks of up to 512 bytes wait in
  ;; one list for each size, which is a head and a length at $lists + size / 2. They stay chunks that libc
  ;; could free or resize: a multiple of 16 bytes, of which the 4 before the pointer hold that size.
  (func $malloc (export "malloc") (param $bytes i32) (result i32) (local $half i32) (local $chunk i32)
    (block $none
      (br_if $none (i32.gt_u (local.get $bytes) (i32.const 508)))
      (local.set $half (i32.shr_u (i32.and (i32.add (local.get $bytes) (i32.const 19)) (i32.const -16)) (i32.const 1)))
      (local.set $half (i32.add (local.get $half) (global.get $lists)))
      (br_if $none (i32.eqz (local.tee $chunk (i32.load (local.get $half)))))
      (i32.store (local.get $half) (i32.load (local.get $chunk)))
      (i32.store offset=4 (local.get $half) (i32.sub (i32.load offset=4 (local.get $half)) (i32.const 1)))
      (return (local.get $chunk)))
    (call $libc_malloc (local.get $bytes)))

  ;; No list holds more than 1,024, so at most 9 MB are kept from other uses.
  (func $free (export "free") (param $chunk i32) (local $half i32) (local $length i32)
    (block $no_room
      (br_if $no_room (i32.eqz (local.get $chunk)))
      (local.set $half (i32.shr_u (i32.load (i32.sub (local.get $chunk) (i32.const 4))) (i32.const 1)))
      (br_if $no_room (i32.gt_u (local.tee $half (i32.and (local.get $half) (i32.const -8))) (i32.const 256)))
      (local.set $half (i32.add (local.get $half) (global.get $lists)))
      (br_if $no_room (i32.ge_u (local.tee $length (i32.load offset=4 (local.get $half))) (i32.const 1024)))
      (i32.store (local.get $chunk) (i32.load (local.get $half)))
      (i32.store (local.get $half) (local.get $chunk))
      (i32.store offset=4 (local.get $half) (i32.add (local.get $length) (i32.const 1)))
      (return))
    (call $libc_free (local.get $chunk)))

  ;; The two instructions call the host, which takes longer than moving a few bytes. These stand in for them.
  ;; All is read before anything is written, since the two places may overlap.
  (func $copy_bytes (export "copy_bytes") (param $to i32) (param $from i32) (param $bytes i32) (local $last i32)
    (if (i32.lt_u (local.get $bytes) (i32.const 4)) (then
      (if (local.get $bytes) (then
        (i32.add (local.get $to) (local.tee $last (i32.sub (local.get $bytes) (i32.const 1))))
        (i32.load8_u (i32.add (local.get $from) (local.get $last)))
        (i32.add (local.get $to) (local.tee $last (i32.shr_u (local.get $bytes) (i32.const 1))))
        (i32.load8_u (i32.add (local.get $from) (local.get $last)))
        (i32.store8 (local.get $to) (i32.load8_u (local.get $from)))
        (i32.store8)
        (i32.store8)))
      (return)))
    (if (i32.lt_u (local.get $bytes) (i32.const 8)) (then
      (i32.add (local.get $to) (local.tee $last (i32.sub (local.get $bytes) (i32.const 4))))
      (i32.load (i32.add (local.get $from) (local.get $last)))
      (i32.store (local.get $to) (i32.load (local.get $from)))
      (i32.store)
      (return)))
    (if (i32.le_u (local.get $bytes) (i32.const 16)) (then
      (i32.add (local.get $to) (local.tee $last (i32.sub (local.get $bytes) (i32.const 8))))
      (i64.load (i32.add (local.get $from) (local.get $last)))
      (i64.store (local.get $to) (i64.load (local.get $from)))
      (i64.store)
      (return)))
    (if (i32.le_u (local.get $bytes) (i32.const 32)) (then
      (i32.add (local.get $to) (local.tee $last (i32.sub (local.get $bytes) (i32.const 16))))
      (v128.load (i32.add (local.get $from) (local.get $last)))
      (v128.store (local.get $to) (v128.load (local.get $from)))
      (v128.store)
      (return)))
    (memory.copy (local.get $to) (local.get $from) (local.get $bytes)))

  (func $fill_bytes (export "fill_bytes") (param $to i32) (param $byte i32) (param $bytes i32) (local $all v128) (local $last i32)
    (local.set $all (i8x16.splat (local.get $byte)))
    (if (i32.lt_u (i32.sub (local.get $bytes) (i32.const 16)) (i32.const 241)) (then
      (v128.store (local.tee $last (i32.sub (i32.add (local.get $to) (local.get $bytes)) (i32.const 16))) (local.get $all))
      (loop $each
        (v128.store (local.get $to) (local.get $all))
        (br_if $each (i32.lt_u (local.tee $to (i32.add (local.get $to) (i32.const 16))) (local.get $last))))
      (return)))
    (if (i32.lt_u (i32.sub (local.get $bytes) (i32.const 8)) (i32.const 8)) (then
      (v128.store64_lane 0 (local.get $to) (local.get $all))
      (v128.store64_lane 0 (i32.sub (i32.add (local.get $to) (local.get $bytes)) (i32.const 8)) (local.get $all))
      (return)))
    (if (i32.lt_u (i32.sub (local.get $bytes) (i32.const 4)) (i32.const 4)) (then
      (v128.store32_lane 0 (local.get $to) (local.get $all))
      (v128.store32_lane 0 (i32.sub (i32.add (local.get $to) (local.get $bytes)) (i32.const 4)) (local.get $all))
      (return)))
    (if (local.get $bytes) (then (memory.fill (local.get $to) (local.get $byte) (local.get $bytes)))))

  ;; libc's two go byte by byte. These take 16 at a time.
  (func $memcmp (export "memcmp") (param $left i32) (param $right i32) (param $bytes i32) (result i32) (local $order i32)
    (block $near (loop $wide
      (br_if $near (i32.lt_u (local.get $bytes) (i32.const 16)))
      (br_if $near (v128.any_true (v128.xor (v128.load (local.get $left)) (v128.load (local.get $right)))))
      (local.set $left (i32.add (local.get $left) (i32.const 16)))
      (local.set $right (i32.add (local.get $right) (i32.const 16)))
      (local.set $bytes (i32.sub (local.get $bytes) (i32.const 16)))
      (br $wide)))
    (block $done (loop $each
      (br_if $done (i32.eqz (local.get $bytes)))
      (br_if $done (local.tee $order (i32.sub (i32.load8_u (local.get $left)) (i32.load8_u (local.get $right)))))
      (local.set $left (i32.add (local.get $left) (i32.const 1)))
      (local.set $right (i32.add (local.get $right) (i32.const 1)))
      (local.set $bytes (i32.sub (local.get $bytes) (i32.const 1)))
      (br $each)))
    (local.get $order))

  (func $memchr (export "memchr") (param $at i32) (param $byte i32) (param $bytes i32) (result i32) (local $found i32)
    (block $near (loop $wide
      (br_if $near (i32.lt_u (local.get $bytes) (i32.const 16)))
      ;; C lets a caller overstate the length when the byte is sure to come.
      (br_if $near (i32.gt_u (local.get $at) (i32.sub (i32.shl (memory.size) (i32.const 16)) (i32.const 16))))
      (if (local.tee $found (i8x16.bitmask (i8x16.eq (v128.load (local.get $at)) (i8x16.splat (local.get $byte)))))
        (then (return (i32.add (local.get $at) (i32.ctz (local.get $found))))))
      (local.set $at (i32.add (local.get $at) (i32.const 16)))
      (local.set $bytes (i32.sub (local.get $bytes) (i32.const 16)))
      (br $wide)))
    (block $done (loop $each
      (br_if $done (i32.eqz (local.get $bytes)))
      (if (i32.eq (i32.load8_u (local.get $at)) (i32.and (local.get $byte) (i32.const 255))) (then (return (local.get $at))))
      (local.set $at (i32.add (local.get $at) (i32.const 1)))
      (local.set $bytes (i32.sub (local.get $bytes) (i32.const 1)))
      (br $each)))
    (i32.const 0)))
