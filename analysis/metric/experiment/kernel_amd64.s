#include "textflag.h"

// func sumRowsAVX2(rows [][8]float64, indices []int32, sums *[8]float64)
TEXT ·sumRowsAVX2(SB), NOSPLIT, $0-56
	MOVQ   rows_base+0(FP), SI
	MOVQ   indices_base+24(FP), DI
	MOVQ   indices_len+32(FP), CX
	MOVQ   sums+48(FP), DX
	VXORPD Y0, Y0, Y0 // Y0 and Y1 sum the even elements of indices, Y2 and Y3 the odd ones
	VXORPD Y1, Y1, Y1
	VXORPD Y2, Y2, Y2
	VXORPD Y3, Y3, Y3
	JMP    test

loop:
	MOVL   (DI), AX
	MOVL   4(DI), BX
	SHLQ   $6, AX
	SHLQ   $6, BX
	VADDPD (SI)(AX*1), Y0, Y0
	VADDPD 32(SI)(AX*1), Y1, Y1
	VADDPD (SI)(BX*1), Y2, Y2
	VADDPD 32(SI)(BX*1), Y3, Y3
	ADDQ   $8, DI

test:
	SUBQ   $2, CX
	JGE    loop
	TESTQ  $1, CX
	JZ     done
	MOVL   (DI), AX
	SHLQ   $6, AX
	VADDPD (SI)(AX*1), Y0, Y0
	VADDPD 32(SI)(AX*1), Y1, Y1

done:
	VADDPD  Y2, Y0, Y0
	VADDPD  Y3, Y1, Y1
	VMOVUPD Y0, (DX)
	VMOVUPD Y1, 32(DX)
	VZEROUPPER
	RET
