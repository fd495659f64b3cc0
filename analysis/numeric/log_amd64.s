#include "textflag.h"

// HORNER sets Y to the constant at the offset, plus Y·s⁴.
#define HORNER(offset, Y) \
	VMULPD       Y4, Y, Y;       \
	VBROADCASTSD offset(DX), Y7; \
	VADDPD       Y7, Y, Y

// func logAVX2(destination, values []float64, constants *[14]float64) int
TEXT ·logAVX2(SB), NOSPLIT, $0-64
	MOVQ         destination_base+0(FP), DI
	MOVQ         values_base+24(FP), SI
	MOVQ         values_len+32(FP), CX
	MOVQ         constants+48(FP), DX
	VBROADCASTSD 0(DX), Y8   // smallestNormal
	VBROADCASTSD 8(DX), Y9   // the largest float64
	VBROADCASTSD 16(DX), Y10 // √½
	VBROADCASTSD 24(DX), Y12 // 1
	VBROADCASTSD 32(DX), Y13 // ½
	VADDPD       Y12, Y12, Y14
	ANDQ         $-4, CX
	XORQ         AX, AX

next:
	CMPQ    AX, CX
	JGE     done
	VMOVUPD (SI)(AX*8), Y0
	VCMPPD  $9, Y8, Y0, Y1  // not at least
	VCMPPD  $14, Y9, Y0, Y2 // greater
	VORPD   Y2, Y1, Y1
	VTESTPD Y1, Y1
	JNZ     done

	// Y1 = k; Y0 = f. The high halves hold the exponents, and shift with their sign.
	VPSUBQ    Y10, Y0, Y1
	VPSRLQ    $52, Y1, Y2
	VPSLLQ    $52, Y2, Y2
	VPSUBQ    Y2, Y0, Y0
	VSUBPD    Y12, Y0, Y0
	VPSRAD    $20, Y1, Y1
	VPSHUFD   $0x0d, Y1, Y1
	VPERMQ    $0x08, Y1, Y1
	VCVTDQ2PD X1, Y1

	// Y2 = s; Y3 = s²; Y4 = s⁴; Y5 = odd + even.
	VADDPD       Y14, Y0, Y2
	VDIVPD       Y2, Y0, Y2
	VMULPD       Y2, Y2, Y3
	VMULPD       Y3, Y3, Y4
	VBROADCASTSD 104(DX), Y5
	HORNER(88, Y5); HORNER(72, Y5); HORNER(56, Y5)
	VBROADCASTSD 96(DX), Y6
	HORNER(80, Y6); HORNER(64, Y6)
	VMULPD       Y3, Y5, Y5
	VMULPD       Y4, Y6, Y6
	VADDPD       Y6, Y5, Y5

	// Y3 = halfSquare; Y5 = correction.
	VMULPD       Y13, Y0, Y3
	VMULPD       Y0, Y3, Y3
	VADDPD       Y5, Y3, Y5
	VMULPD       Y2, Y5, Y5
	VBROADCASTSD 48(DX), Y7 // ln2Low
	VMULPD       Y1, Y7, Y7
	VADDPD       Y7, Y5, Y5

	VSUBPD       Y5, Y3, Y3
	VSUBPD       Y0, Y3, Y3
	VBROADCASTSD 40(DX), Y7 // ln2High
	VMULPD       Y1, Y7, Y7
	VSUBPD       Y3, Y7, Y7
	VMOVUPD      Y7, (DI)(AX*8)
	ADDQ         $4, AX
	JMP          next

done:
	MOVQ AX, ret+56(FP)
	VZEROUPPER
	RET
