#include "textflag.h"

// func prefetch(slots []uint64, shift uint, prints []uint64)
TEXT ·prefetch(SB), NOSPLIT, $0-56
	MOVQ slots_base+0(FP), AX
	MOVQ shift+24(FP), CX
	MOVQ prints_base+32(FP), SI
	MOVQ prints_len+40(FP), DX
	JMP  next

loop:
	MOVQ       (SI)(DX*8), BX
	SHRQ       CX, BX
	PREFETCHT0 (AX)(BX*8)

next:
	DECQ DX
	JGE  loop
	RET
