#include "textflag.h"

// MOVE copies a pointer.
#ifdef GOARCH_386
#define MOVE MOVL
#define G_IN_TLS
#endif
#ifdef GOARCH_amd64
#define MOVE MOVQ
#define G_IN_TLS
#endif
#ifdef GOARCH_arm
#define MOVE MOVW
#endif
#ifdef GOARCH_mips
#define MOVE MOVW
#endif
#ifdef GOARCH_mipsle
#define MOVE MOVW
#endif
#ifdef GOARCH_arm64
#define MOVE MOVD
#endif
#ifdef GOARCH_ppc64
#define MOVE MOVD
#endif
#ifdef GOARCH_ppc64le
#define MOVE MOVD
#endif
#ifdef GOARCH_s390x
#define MOVE MOVD
#endif
#ifdef GOARCH_wasm
#define MOVE MOVD
#endif
#ifdef GOARCH_loong64
#define MOVE MOVV
#endif
#ifdef GOARCH_mips64
#define MOVE MOVV
#endif
#ifdef GOARCH_mips64le
#define MOVE MOVV
#endif
#ifdef GOARCH_riscv64
#define MOVE MOV
#endif

// func Current() uintptr
TEXT ·Current(SB), NOSPLIT, $0
#ifdef G_IN_TLS
	MOVE TLS, CX
	MOVE 0(CX)(TLS*1), AX
	MOVE AX, ret+0(FP)
#else
	MOVE g, ret+0(FP)
#endif
	RET
