#include "textflag.h"

// ENTRY sets BX to the offset in the table for one lane of the saved steps.
#define ENTRY(lane) \
	MOVBLZX (8*lane)(DI)(AX*8), BX; \
	ANDL    $127, BX;               \
	ADDL    BX, BX

// func expAVX2(destination, values []float64, constants *[9]float64, powers *[128][2]uint64) int
TEXT ·expAVX2(SB), NOSPLIT, $0-72
	MOVQ         destination_base+0(FP), DI
	MOVQ         values_base+24(FP), SI
	MOVQ         values_len+32(FP), CX
	MOVQ         constants+48(FP), AX
	MOVQ         powers+56(FP), DX
	VBROADCASTSD 0(AX), Y6   // expFastPathLimit
	VBROADCASTSD 8(AX), Y7   // stepsPerUnit
	VBROADCASTSD 16(AX), Y8  // roundingConstant
	VBROADCASTSD 24(AX), Y9  // stepHigh
	VBROADCASTSD 32(AX), Y10 // stepLow
	VBROADCASTSD 40(AX), Y11 // expC2
	VBROADCASTSD 48(AX), Y12 // expC3
	VBROADCASTSD 56(AX), Y13 // expC4
	VBROADCASTSD 64(AX), Y14 // expC5
	ANDQ         $-4, CX
	XORQ         AX, AX

next:
	CMPQ    AX, CX
	JGE     done
	VMOVUPD (SI)(AX*8), Y0
	VPSLLQ  $1, Y0, Y1
	VPSRLQ  $1, Y1, Y1
	VCMPPD  $5, Y6, Y1, Y1 // not |x| < limit
	VTESTPD Y1, Y1
	JNZ     done

	// Y1 = rounded; Y0 = r.
	VMOVAPD     Y8, Y1
	VFMADD231PD Y7, Y0, Y1
	VMOVUPD     Y1, (DI)(AX*8)
	VSUBPD      Y8, Y1, Y2
	VFMADD231PD Y9, Y2, Y0
	VFMADD231PD Y10, Y2, Y0

	// Y4 = the powers' tails; Y1 = scale. Four loads are faster than a gather on most CPUs.
	ENTRY(0); VMOVUPD (DX)(BX*8), X2
	ENTRY(1); VMOVUPD (DX)(BX*8), X3
	ENTRY(2); VINSERTF128 $1, (DX)(BX*8), Y2, Y2
	ENTRY(3); VINSERTF128 $1, (DX)(BX*8), Y3, Y3
	VUNPCKLPD Y3, Y2, Y4
	VUNPCKHPD Y3, Y2, Y2
	VPSLLQ    $45, Y1, Y1
	VPADDQ    Y2, Y1, Y1

	// Y4 = correction.
	VADDPD      Y0, Y4, Y4
	VMULPD      Y0, Y0, Y2
	VMOVAPD     Y11, Y3
	VFMADD231PD Y12, Y0, Y3
	VFMADD231PD Y3, Y2, Y4
	VMULPD      Y2, Y2, Y2
	VFMADD213PD Y13, Y14, Y0
	VFMADD231PD Y0, Y2, Y4

	VFMADD231PD Y4, Y1, Y1
	VMOVUPD     Y1, (DI)(AX*8)
	ADDQ        $4, AX
	JMP         next

done:
	MOVQ AX, ret+64(FP)
	VZEROUPPER
	RET
