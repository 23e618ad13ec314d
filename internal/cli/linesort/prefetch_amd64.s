//go:build !purego

#include "textflag.h"

// func prefetch(line string)
TEXT ·prefetch(SB), NOSPLIT, $0-16
	MOVQ       line_base+0(FP), AX
	MOVQ       line_len+8(FP), BX
	PREFETCHT0 (AX)
	PREFETCHT0 (AX)(BX*1)
	RET
