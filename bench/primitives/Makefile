# Needs nvcc with CUB, and a GPU of sm_80 or later to run: make -j3 run
ARCH ?= native
OUT ?= ../../build/bench-primitives
programs := $(addprefix $(OUT)/,warp lanes block scan)
headers := $(wildcard *.cuh ../../include/warpfold/*.h ../../include/warpfold/*/*.h ../../include/warpfold/*/*/*.h)

all: $(programs)

run: $(programs)
	$(OUT)/warp && $(OUT)/lanes && $(OUT)/block && $(OUT)/scan

$(OUT)/%: %.cu $(headers)
	@mkdir -p $(OUT)
	nvcc -std=c++17 -O2 -arch=$(ARCH) -Xcompiler -Wno-subobject-linkage -I../../include -o $@ $<

.PHONY: all run
