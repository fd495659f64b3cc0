#include "textflag.h"

// func sumSquaresAVX2(a, b []float32, sums *laneSums)
TEXT ·sumSquaresAVX2(SB), NOSPLIT, $0-56
	MOVQ   a_base+0(FP), SI
	MOVQ   a_len+8(FP), CX
	MOVQ   b_base+24(FP), DI
	MOVQ   sums+48(FP), DX
	VXORPD Y0, Y0, Y0
	VXORPD Y1, Y1, Y1
	VXORPD Y2, Y2, Y2
	XORQ   AX, AX
	JMP    test

loop:
	VCVTPS2PD (SI)(AX*4), Y3
	VCVTPS2PD (DI)(AX*4), Y4
	VSUBPD    Y4, Y3, Y5
	VMULPD    Y3, Y3, Y3
	VMULPD    Y4, Y4, Y4
	VMULPD    Y5, Y5, Y5
	VADDPD    Y3, Y0, Y0
	VADDPD    Y4, Y1, Y1
	VADDPD    Y5, Y2, Y2
	ADDQ      $4, AX

test:
	CMPQ    AX, CX
	JLT     loop
	VMOVUPD Y0, (DX)
	VMOVUPD Y1, 32(DX)
	VMOVUPD Y2, 64(DX)
	VZEROUPPER
	RET
