#include "textflag.h"

// func Current() uintptr
TEXT ·Current(SB), NOSPLIT, $0
#ifdef GOARCH_amd64
	MOVQ TLS, CX
	MOVQ 0(CX)(TLS*1), AX
	MOVQ AX, ret+0(FP)
#endif
#ifdef GOARCH_386
	MOVL TLS, CX
	MOVL 0(CX)(TLS*1), AX
	MOVL AX, ret+0(FP)
#endif
#ifdef GOARCH_arm
	MOVW g, ret+0(FP)
#endif
#ifdef GOARCH_mips
	MOVW g, ret+0(FP)
#endif
#ifdef GOARCH_mipsle
	MOVW g, ret+0(FP)
#endif
#ifdef GOARCH_arm64
	MOVD g, ret+0(FP)
#endif
#ifdef GOARCH_ppc64
	MOVD g, ret+0(FP)
#endif
#ifdef GOARCH_ppc64le
	MOVD g, ret+0(FP)
#endif
#ifdef GOARCH_s390x
	MOVD g, ret+0(FP)
#endif
#ifdef GOARCH_wasm
	MOVD g, ret+0(FP)
#endif
#ifdef GOARCH_loong64
	MOVV g, ret+0(FP)
#endif
#ifdef GOARCH_mips64
	MOVV g, ret+0(FP)
#endif
#ifdef GOARCH_mips64le
	MOVV g, ret+0(FP)
#endif
#ifdef GOARCH_riscv64
	MOV g, ret+0(FP)
#endif
	RET
