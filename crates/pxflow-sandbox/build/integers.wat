;; Keeps numpy's C `long` from wrapping. Natively it has 64 bits. Here it has 32, and is both `intp` and
;; `int32`. Compiled libraries need it to stay so, so each operation that makes one works in 64 bits, and
;; raises OverflowError if the result does not fit.
;;
;; An export `replace:NAME` takes the place of python.wasm's function NAME; importing NAME gives the original.
;; numpy's type numbers: 5 int, 6 uint, 7 long, 8 ulong, 9 longlong, 10 ulonglong, 11..16 floating and complex.
(module
  (type $ufunc_loop (func (param i32 i32 i32 i32)))
  (type $cast_loop (func (param i32 i32 i32 i32 i32) (result i32)))
  (import "env" "memory" (memory 0))
  (import "env" "__indirect_function_table" (table 0 funcref))
  (import "env" "__memory_base" (global $base i32))
  (import "env" "__stack_pointer" (global $stack (mut i32)))
  (import "env" "npy_gil_error" (func $npy_gil_error (param i32 i32 i32)))
  (import "env" "PyErr_Occurred" (func $PyErr_Occurred (result i32)))
  (import "env" "mapiter_get" (func $get_indexed (param i32 i32 i32 i32) (result i32)))
  (import "env" "mapiter_set" (func $set_indexed (param i32 i32 i32 i32) (result i32)))
  (import "env" "PyArray_MapIterCheckIndices" (func $check_indices (param i32) (result i32)))
  (import "env" "_aligned_contig_to_contig_cast" (func $old_cast (type $cast_loop)))
  (import "env" "_aligned_strided_to_strided_cast" (func $old_strided_cast (type $cast_loop)))
  (import "env" "PyArray_FromArray" (func $from_array (param i32 i32 i32) (result i32)))
  (import "env" "PyArray_GetStridedNumericCastFn" (func $find_cast (param i32 i32 i32 i32 i32) (result i32)))
  (import "env" "get_sum_of_products_function" (func $find_einsum (param i32 i32 i32 i32) (result i32)))
  (import "env" "ufunc_loop_matches" (func $loop_matches (param i32 i32 i32 i32 i32 i32 i32 i32 i32 i32 i32) (result i32)))
  (import "env" "gentype_add" (func $any_add (param i32 i32) (result i32)))
  (import "env" "gentype_subtract" (func $any_subtract (param i32 i32) (result i32)))
  (import "env" "gentype_multiply" (func $any_multiply (param i32 i32) (result i32)))
  (import "env" "gentype_floor_divide" (func $any_floor_divide (param i32 i32) (result i32)))
  (import "env" "gentype_lshift" (func $any_lshift (param i32 i32) (result i32)))
  (import "env" "gentype_power" (func $any_power (param i32 i32 i32) (result i32)))
  (import "env" "gentype_negative" (func $any_negative (param i32) (result i32)))
  (import "env" "gentype_absolute" (func $any_absolute (param i32) (result i32)))
  (import "GOT.func" "LONGLONG_add" (global $add (mut i32)))
  (import "GOT.func" "LONGLONG_subtract" (global $subtract (mut i32)))
  (import "GOT.func" "LONGLONG_multiply" (global $multiply (mut i32)))
  (import "GOT.func" "LONGLONG_divide" (global $divide (mut i32)))
  (import "GOT.func" "LONGLONG_power" (global $power (mut i32)))
  (import "GOT.func" "LONGLONG_left_shift" (global $left_shift (mut i32)))
  (import "GOT.func" "LONGLONG_gcd" (global $gcd (mut i32)))
  (import "GOT.func" "LONGLONG_lcm" (global $lcm (mut i32)))
  (import "GOT.func" "LONGLONG_square" (global $square (mut i32)))
  (import "GOT.func" "LONGLONG_negative" (global $negative (mut i32)))
  (import "GOT.func" "LONGLONG_absolute" (global $absolute (mut i32)))
  (import "GOT.func" "checked_cast" (global $checked_cast (mut i32)))
  (import "GOT.func" "checked_einsum" (global $checked_einsum (mut i32)))

  (data (global.get $base)
    "a value does not fit in 32 bits (int32, or intp, which has 32 bits in the sandbox); "
    "use int64, for example with .astype('int64')\00")

  ;; Stores $value as an intp and returns 0, or raises and returns 1. 26079564 is &PyExc_OverflowError.
  (func $store_fails (param $place i32) (param $value i64) (result i32)
    (if (i64.ne (local.get $value) (i64.extend32_s (local.get $value)))
      (then
        (call $npy_gil_error (i32.load (i32.const 26079564)) (global.get $base) (i32.const 0))
        (return (i32.const 1))))
    (i64.store32 (local.get $place) (local.get $value))
    (i32.const 0))

  (func $word (param $array i32) (param $index i32) (result i32)
    (i32.load (i32.add (local.get $array) (i32.shl (local.get $index) (i32.const 2)))))

  ;; The address of element $index of a loop's operand.
  (func $element (param $data i32) (param $steps i32) (param $operand i32) (param $index i32) (result i32)
    (i32.add (call $word (local.get $data) (local.get $operand))
      (i32.mul (call $word (local.get $steps) (local.get $operand)) (local.get $index))))

  ;; Takes 64 bytes of stack for calling a loop on one element: 0, 8 and 16 the operands, 24 pointers to
  ;; them, 36 their steps, 48 the count.
  (func $enter (result i32) (local $frame i32)
    (global.set $stack (local.tee $frame (i32.sub (global.get $stack) (i32.const 64))))
    (i32.store offset=24 (local.get $frame) (local.get $frame))
    (i32.store offset=28 (local.get $frame) (i32.add (local.get $frame) (i32.const 8)))
    (i32.store offset=32 (local.get $frame) (i32.add (local.get $frame) (i32.const 16)))
    (i64.store offset=36 (local.get $frame) (i64.const 0x8_0000_0008))
    (i64.store offset=44 (local.get $frame) (i64.const 0x1_0000_0008))
    (local.get $frame))

  (func $leave (global.set $stack (i32.add (global.get $stack) (i32.const 64))))

  ;; What the int64 $loop makes of one or two values.
  (func $apply (param $loop i32) (param $inputs i32) (param $a i64) (param $b i64) (result i64) (local $frame i32)
    ;; Most index arithmetic is one of these three.
    (if (i32.eq (local.get $loop) (global.get $add)) (then (return (i64.add (local.get $a) (local.get $b)))))
    (if (i32.eq (local.get $loop) (global.get $subtract)) (then (return (i64.sub (local.get $a) (local.get $b)))))
    (if (i32.eq (local.get $loop) (global.get $multiply)) (then (return (i64.mul (local.get $a) (local.get $b)))))
    (i64.store (local.tee $frame (call $enter)) (local.get $a))
    (i64.store offset=8 (local.get $frame) (local.get $b))
    (call_indirect (type $ufunc_loop)
      (i32.add (local.get $frame) (i32.const 24)) (i32.add (local.get $frame) (i32.const 48))
      (i32.add (local.get $frame) (i32.const 36)) (i32.const 0) (local.get $loop))
    (i64.load (i32.add (local.get $frame) (i32.shl (local.get $inputs) (i32.const 3))))
    (call $leave))

  ;; One element at a time, since in a reduction each depends on the one before.
  (func $each (param $data i32) (param $count i32) (param $steps i32) (param $loop i32) (param $inputs i32)
    (local $a i32) (local $b i32) (local $out i32) (local $b_step i32) (local $out_step i32)
    (local.set $count (i32.load (local.get $count)))
    (local.set $a (i32.load (local.get $data)))
    (local.set $b (call $word (local.get $data) (i32.sub (local.get $inputs) (i32.const 1))))
    (local.set $b_step (call $word (local.get $steps) (i32.sub (local.get $inputs) (i32.const 1))))
    (local.set $out (call $word (local.get $data) (local.get $inputs)))
    (local.set $out_step (call $word (local.get $steps) (local.get $inputs)))
    (loop $next
      (br_if 1 (i32.le_s (local.get $count) (i32.const 0)))
      (br_if 1 (call $store_fails (local.get $out)
        (call $apply (local.get $loop) (local.get $inputs) (i64.load32_s (local.get $a)) (i64.load32_s (local.get $b)))))
      (local.set $a (i32.add (local.get $a) (i32.load (local.get $steps))))
      (local.set $b (i32.add (local.get $b) (local.get $b_step)))
      (local.set $out (i32.add (local.get $out) (local.get $out_step)))
      (local.set $count (i32.sub (local.get $count) (i32.const 1)))
      (br $next)))

  (func (export "replace:LONG_add") (type $ufunc_loop)
    (call $each (local.get 0) (local.get 1) (local.get 2) (global.get $add) (i32.const 2)))
  (func (export "replace:LONG_subtract") (type $ufunc_loop)
    (call $each (local.get 0) (local.get 1) (local.get 2) (global.get $subtract) (i32.const 2)))
  (func (export "replace:LONG_multiply") (type $ufunc_loop)
    (call $each (local.get 0) (local.get 1) (local.get 2) (global.get $multiply) (i32.const 2)))
  (func (export "replace:LONG_divide") (type $ufunc_loop)
    (call $each (local.get 0) (local.get 1) (local.get 2) (global.get $divide) (i32.const 2)))
  (func (export "replace:LONG_power") (type $ufunc_loop)
    (call $each (local.get 0) (local.get 1) (local.get 2) (global.get $power) (i32.const 2)))
  (func (export "replace:LONG_left_shift") (type $ufunc_loop)
    (call $each (local.get 0) (local.get 1) (local.get 2) (global.get $left_shift) (i32.const 2)))
  (func (export "replace:LONG_gcd") (type $ufunc_loop)
    (call $each (local.get 0) (local.get 1) (local.get 2) (global.get $gcd) (i32.const 2)))
  (func (export "replace:LONG_lcm") (type $ufunc_loop)
    (call $each (local.get 0) (local.get 1) (local.get 2) (global.get $lcm) (i32.const 2)))
  (func (export "replace:LONG_square") (type $ufunc_loop)
    (call $each (local.get 0) (local.get 1) (local.get 2) (global.get $square) (i32.const 1)))
  (func (export "replace:LONG_negative") (type $ufunc_loop)
    (call $each (local.get 0) (local.get 1) (local.get 2) (global.get $negative) (i32.const 1)))
  (func (export "replace:LONG_absolute") (type $ufunc_loop)
    (call $each (local.get 0) (local.get 1) (local.get 2) (global.get $absolute) (i32.const 1)))

  ;; `ufunc.at`. The operands are the target, the indices and the values; the fourth step is the target's length.
  (func $at (param $data i32) (param $count i32) (param $steps i32) (param $loop i32) (result i32)
    (local $index i32) (local $place i32)
    (loop $next
      (if (i32.ge_s (local.get $index) (i32.load (local.get $count))) (then (return (i32.const 0))))
      (local.set $place (i32.load (call $element (local.get $data) (local.get $steps) (i32.const 1) (local.get $index))))
      (if (i32.lt_s (local.get $place) (i32.const 0))
        (then (local.set $place (i32.add (local.get $place) (i32.load offset=12 (local.get $steps))))))
      (call $store_fails
        (local.tee $place (call $element (local.get $data) (local.get $steps) (i32.const 0) (local.get $place)))
        (call $apply (local.get $loop) (i32.const 2) (i64.load32_s (local.get $place))
          (i64.load32_s (call $element (local.get $data) (local.get $steps) (i32.const 2) (local.get $index)))))
      (local.set $index (i32.add (local.get $index) (i32.const 1)))
      (br_if $next (i32.eqz)))
    (i32.const -1))

  (func (export "replace:LONG_add_indexed") (type $cast_loop)
    (call $at (local.get 1) (local.get 2) (local.get 3) (global.get $add)))
  (func (export "replace:LONG_subtract_indexed") (type $cast_loop)
    (call $at (local.get 1) (local.get 2) (local.get 3) (global.get $subtract)))
  (func (export "replace:LONG_multiply_indexed") (type $cast_loop)
    (call $at (local.get 1) (local.get 2) (local.get 3) (global.get $multiply)))

  ;; Scalars go through the ufuncs above. CPython has a `long_add` too, so that one is named by its index.
  (func (export "replace:long_add#12413") (param i32 i32) (result i32)
    (call $any_add (local.get 0) (local.get 1)))
  (func (export "replace:long_subtract") (param i32 i32) (result i32)
    (call $any_subtract (local.get 0) (local.get 1)))
  (func (export "replace:long_multiply") (param i32 i32) (result i32)
    (call $any_multiply (local.get 0) (local.get 1)))
  (func (export "replace:long_floor_divide") (param i32 i32) (result i32)
    (call $any_floor_divide (local.get 0) (local.get 1)))
  (func (export "replace:long_lshift") (param i32 i32) (result i32)
    (call $any_lshift (local.get 0) (local.get 1)))
  (func (export "replace:long_power") (param i32 i32 i32) (result i32)
    (call $any_power (local.get 0) (local.get 1) (local.get 2)))
  (func (export "replace:long_negative") (param i32) (result i32)
    (call $any_negative (local.get 0)))
  (func (export "replace:long_absolute") (param i32) (result i32)
    (call $any_absolute (local.get 0)))

  ;; Also serves inner, vdot, vecdot, matvec, vecmat, correlate and convolve.
  (func $dot (export "replace:LONG_dot")
    (param $a i32) (param $a_step i32) (param $b i32) (param $b_step i32) (param $out i32) (param $count i32) (param i32)
    (local $sum i64)
    (block $done
      (loop $next
        (br_if $done (i32.le_s (local.get $count) (i32.const 0)))
        (local.set $sum (i64.add (local.get $sum) (i64.mul (i64.load32_s (local.get $a)) (i64.load32_s (local.get $b)))))
        (local.set $a (i32.add (local.get $a) (local.get $a_step)))
        (local.set $b (i32.add (local.get $b) (local.get $b_step)))
        (local.set $count (i32.sub (local.get $count) (i32.const 1)))
        (br $next)))
    (drop (call $store_fails (local.get $out) (local.get $sum))))

  ;; The sizes are (stack, m, n, p). The steps are the three stacks', then a's m and n, b's n and p, out's m and p.
  (func (export "replace:LONG_matmul") (param $data i32) (param $sizes i32) (param $steps i32) (param i32)
    (local $index i32) (local $matrix i32) (local $row i32) (local $column i32)
    (loop $next
      (br_if 1 (i32.eq (local.get $index) (i32.mul (i32.load (local.get $sizes))
        (i32.mul (i32.load offset=4 (local.get $sizes)) (i32.load offset=12 (local.get $sizes))))))
      (local.set $column (i32.rem_u (local.get $index) (i32.load offset=12 (local.get $sizes))))
      (local.set $row (i32.div_u (local.get $index) (i32.load offset=12 (local.get $sizes))))
      (local.set $matrix (i32.div_u (local.get $row) (i32.load offset=4 (local.get $sizes))))
      (local.set $row (i32.rem_u (local.get $row) (i32.load offset=4 (local.get $sizes))))
      (call $dot
        (i32.add (call $element (local.get $data) (local.get $steps) (i32.const 0) (local.get $matrix))
          (i32.mul (local.get $row) (i32.load offset=12 (local.get $steps))))
        (i32.load offset=16 (local.get $steps))
        (i32.add (call $element (local.get $data) (local.get $steps) (i32.const 1) (local.get $matrix))
          (i32.mul (local.get $column) (i32.load offset=24 (local.get $steps))))
        (i32.load offset=20 (local.get $steps))
        (i32.add (call $element (local.get $data) (local.get $steps) (i32.const 2) (local.get $matrix))
          (i32.add (i32.mul (local.get $row) (i32.load offset=28 (local.get $steps)))
            (i32.mul (local.get $column) (i32.load offset=32 (local.get $steps)))))
        (i32.load offset=8 (local.get $sizes))
        (i32.const 0))
      (local.set $index (i32.add (local.get $index) (i32.const 1)))
      (br $next)))

  (func (export "replace:get_sum_of_products_function") (param i32 i32 i32 i32) (result i32)
    (if (i32.eq (local.get 1) (i32.const 7)) (then (return (global.get $checked_einsum))))
    (call $find_einsum (local.get 0) (local.get 1) (local.get 2) (local.get 3)))

  ;; Adds the product of the $inputs operands to the operand that follows them.
  (func (export "checked_einsum") (param $inputs i32) (param $data i32) (param $steps i32) (param $count i32)
    (local $index i32) (local $operand i32) (local $product i64) (local $out i32)
    (loop $next
      (br_if 1 (i32.ge_s (local.get $index) (local.get $count)))
      (local.set $product (i64.const 1))
      (local.set $operand (i32.const 0))
      (loop $factor
        (local.set $product (i64.mul (local.get $product)
          (i64.load32_s (call $element (local.get $data) (local.get $steps) (local.get $operand) (local.get $index)))))
        (br_if $factor (i32.lt_s (local.tee $operand (i32.add (local.get $operand) (i32.const 1))) (local.get $inputs))))
      (local.set $out (call $element (local.get $data) (local.get $steps) (local.get $inputs) (local.get $index)))
      (br_if 1 (call $store_fails (local.get $out) (i64.add (i64.load32_s (local.get $out)) (local.get $product))))
      (local.set $index (i32.add (local.get $index) (i32.const 1)))
      (br $next)))

  ;; `arange`: continues from the first two elements.
  (func (export "replace:LONG_fill") (param $place i32) (param $count i32) (param i32) (result i32)
    (loop $next
      (if (i32.le_s (local.get $count) (i32.const 2)) (then (return (i32.const 0))))
      (call $store_fails (i32.add (local.get $place) (i32.const 8))
        (i64.sub (i64.shl (i64.load32_s offset=4 (local.get $place)) (i64.const 1)) (i64.load32_s (local.get $place))))
      (local.set $place (i32.add (local.get $place) (i32.const 4)))
      (local.set $count (i32.sub (local.get $count) (i32.const 1)))
      (br_if $next (i32.eqz)))
    (i32.const -1))

  (func $is_one_of (param $type i32) (param $bits i32) (result i32)
    (i32.and (i32.lt_u (local.get $type) (i32.const 32)) (i32.shr_u (local.get $bits) (local.get $type))))

  ;; Casts to intp from the types that can exceed it: 6 and 8..16.
  (func (export "replace:PyArray_GetStridedNumericCastFn") (type $cast_loop)
    (if (i32.and (i32.eq (local.get 4) (i32.const 7)) (call $is_one_of (local.get 3) (i32.const 0x1ff40)))
      (then (return (global.get $checked_cast))))
    (call $find_cast (local.get 0) (local.get 1) (local.get 2) (local.get 3) (local.get 4)))

  (func (export "checked_cast")
    (param $context i32) (param $data i32) (param $count i32) (param $steps i32) (param i32) (result i32)
    (local $type i32) (local $widen i32) (local $frame i32) (local $from i32) (local $to i32) (local $value i64)
    ;; context->descriptors[0]->type_num
    (local.set $type (i32.load offset=16 (i32.load (i32.load offset=8 (local.get $context)))))
    (local.set $widen (call $find_cast (i32.const 0) (i32.const 0) (i32.const 0) (local.get $type) (i32.const 9)))
    (local.set $frame (call $enter))
    (local.set $from (i32.load (local.get $data)))
    (local.set $to (i32.load offset=4 (local.get $data)))
    (local.set $count (i32.load (local.get $count)))
    (block $stop
      (loop $next
        (br_if $stop (i32.eqz (local.get $count)))
        (if (i32.eq (local.get $type) (i32.const 9))
          (then (local.set $value (i64.load (local.get $from))))
          (else
            (i32.store offset=24 (local.get $frame) (local.get $from))
            (br_if $stop (call_indirect (type $cast_loop) (local.get $context)
              (i32.add (local.get $frame) (i32.const 24)) (i32.add (local.get $frame) (i32.const 48))
              (i32.add (local.get $frame) (i32.const 36)) (i32.const 0) (local.get $widen)))
            (local.set $value (i64.load offset=8 (local.get $frame)))
            ;; An infinity has no integer natively either, and libraries cast it and then mask it. It saturates.
            (if (i32.and (i32.gt_u (local.get $type) (i32.const 10))
                  (i64.le_u (i64.sub (local.get $value) (i64.const 0x7fff_ffff_ffff_ffff)) (i64.const 1)))
              (then (local.set $value (i64.shr_s (local.get $value) (i64.const 32)))))))
        (br_if $stop (call $store_fails (local.get $to) (local.get $value)))
        (local.set $from (i32.add (local.get $from) (i32.load (local.get $steps))))
        (local.set $to (i32.add (local.get $to) (i32.load offset=4 (local.get $steps))))
        (local.set $count (i32.sub (local.get $count) (i32.const 1)))
        (br $next)))
    (call $leave)
    (select (i32.const -1) (i32.const 0) (local.get $count)))

  (func $from_time (param $from i32) (param $to i32) (param $count i32)
    (loop $next
      (br_if 1 (i32.eqz (local.get $count)))
      (br_if 1 (call $store_fails (local.get $to) (i64.load (local.get $from))))
      (local.set $from (i32.add (local.get $from) (i32.const 8)))
      (local.set $to (i32.add (local.get $to) (i32.const 4)))
      (local.set $count (i32.sub (local.get $count) (i32.const 1)))
      (br $next)))
  (func (export "replace:DATETIME_to_LONG") (param i32 i32 i32 i32 i32)
    (call $from_time (local.get 0) (local.get 1) (local.get 2)))
  (func (export "replace:TIMEDELTA_to_LONG") (param i32 i32 i32 i32 i32)
    (call $from_time (local.get 0) (local.get 1) (local.get 2)))

  ;; Indexing casts its indices a buffer at a time, and takes a cast that failed for the end of them.
  (func $unless_raised (param $status i32) (result i32) (select (i32.const -1) (local.get $status) (call $PyErr_Occurred)))
  (func (export "replace:mapiter_get") (param i32 i32 i32 i32) (result i32)
    (call $unless_raised (call $get_indexed (local.get 0) (local.get 1) (local.get 2) (local.get 3))))
  (func (export "replace:mapiter_set") (param i32 i32 i32 i32) (result i32)
    (call $unless_raised (call $set_indexed (local.get 0) (local.get 1) (local.get 2) (local.get 3))))
  (func (export "replace:PyArray_MapIterCheckIndices") (param i32) (result i32)
    (call $unless_raised (call $check_indices (local.get 0))))

  ;; The callers of the two casts from time do not expect them to fail.
  (func (export "replace:_aligned_contig_to_contig_cast") (type $cast_loop)
    (call $unless_raised (call $old_cast (local.get 0) (local.get 1) (local.get 2) (local.get 3) (local.get 4))))
  (func (export "replace:_aligned_strided_to_strided_cast") (type $cast_loop)
    (call $unless_raised (call $old_strided_cast (local.get 0) (local.get 1) (local.get 2) (local.get 3) (local.get 4))))

  (func $type_of (param $array i32) (result i32) (i32.load offset=16 (i32.load offset=28 (local.get $array))))

  ;; C code that asks for intp (repeat, bincount, put, choose, reduceat) accepts uint32 and int64, as it does
  ;; natively. The cast is checked, so it may be forced (16 is NPY_ARRAY_FORCECAST).
  (func (export "replace:PyArray_FromArray") (param $array i32) (param $wanted i32) (param $flags i32) (result i32)
    (if (local.get $wanted)
      (then
        (if (i32.and (i32.eq (i32.load offset=16 (local.get $wanted)) (i32.const 7))
              (call $is_one_of (call $type_of (local.get $array)) (i32.const 0x340)))
          (then (local.set $flags (i32.or (local.get $flags) (i32.const 16)))))))
    (call $from_array (local.get $array) (local.get $wanted) (local.get $flags)))

  ;; Whether any loop of $ufunc takes $type as $operand. The fields are nargs (16), ntypes (32) and types (44).
  (func $has_loop (param $ufunc i32) (param $operand i32) (param $type i32) (result i32) (local $loop i32)
    (loop $next
      (if (i32.ge_s (local.get $loop) (i32.load offset=32 (local.get $ufunc))) (then (return (i32.const 0))))
      (i32.load8_u (i32.add (i32.add (i32.load offset=44 (local.get $ufunc)) (local.get $operand))
        (i32.mul (local.get $loop) (i32.load offset=16 (local.get $ufunc)))))
      (local.set $loop (i32.add (local.get $loop) (i32.const 1)))
      (br_if $next (i32.ne (local.get $type))))
    (i32.const 1))

  ;; Chooses loops as if `long` had 64 bits: an intp operand skips the C int loop, which is not checked, and a
  ;; ufunc with no int64 loop (scipy.special has many) takes int64 into its `long` one, by the checked cast.
  (func (export "replace:ufunc_loop_matches")
    (param $ufunc i32) (param $operands i32) (param i32 i32 i32 i32) (param $types i32) (param i32 i32 i32 i32)
    (result i32) (local $copy i32) (local $index i32) (local $type i32) (local $skip i32)
    (global.set $stack (local.tee $copy (i32.sub (global.get $stack) (i32.const 256))))
    (memory.copy (local.get $copy) (local.get $types) (i32.shl (i32.load offset=16 (local.get $ufunc)) (i32.const 2)))
    (block $done
      (loop $next
        (br_if $done (i32.ge_s (local.get $index) (i32.load offset=8 (local.get $ufunc))))
        (local.set $type (call $word (local.get $types) (local.get $index)))
        (if (i32.and (i32.eq (local.get $type) (i32.const 5))
              (i32.eq (call $type_of (call $word (local.get $operands) (local.get $index))) (i32.const 7)))
          (then (br_if $done (local.tee $skip (call $has_loop (local.get $ufunc) (local.get $index) (i32.const 7))))))
        (if (i32.eq (local.get $type) (i32.const 7))
          (then
            (if (i32.eqz (call $has_loop (local.get $ufunc) (local.get $index) (i32.const 9)))
              (then (i32.store (i32.add (local.get $copy) (i32.shl (local.get $index) (i32.const 2))) (i32.const 9))))))
        (local.set $index (i32.add (local.get $index) (i32.const 1)))
        (br $next)))
    (if (result i32) (local.get $skip)
      (then (i32.const 0))
      (else (call $loop_matches (local.get $ufunc) (local.get $operands) (local.get 2) (local.get 3) (local.get 4)
        (local.get 5) (local.get $copy) (local.get 7) (local.get 8) (local.get 9) (local.get 10))))
    (global.set $stack (i32.add (local.get $copy) (i32.const 256)))))
