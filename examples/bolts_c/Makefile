# With wasi-sdk: make CC=$WASI_SDK_PATH/bin/clang
CC = clang

built.wasm: bolts.c
	$(CC) --target=wasm32-wasi -mexec-model=reactor -O2 -Wall -Wextra -Wl,--strip-debug -o $@ $<
