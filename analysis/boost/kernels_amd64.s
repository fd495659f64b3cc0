#include "textflag.h"

#define CONSTANT(name, value) DATA name<>(SB)/8, $(value); GLOBL name<>(SB), RODATA|NOPTR, $8

CONSTANT(unity, 1.0)
CONSTANT(saturationLogOdds, 37.0)
CONSTANT(minLeafRows, 20.0)
CONSTANT(minLeafHessian, 1e-3)
CONSTANT(hessianFloor, 1e-15)

#define LESS_EQUAL $2
#define GREATER_EQUAL $13
#define GREATER $14

// func computeGradientsAVX2(gradients []gradient, logOdds, odds, signedWeights []float64) int
TEXT ·computeGradientsAVX2(SB), NOSPLIT, $0-104
	MOVQ gradients_base+0(FP), DI
	MOVQ gradients_len+8(FP), CX
	MOVQ logOdds_base+24(FP), R8
	MOVQ odds_base+48(FP), SI
	MOVQ signedWeights_base+72(FP), R9
	VBROADCASTSD unity<>(SB), Y8
	VBROADCASTSD saturationLogOdds<>(SB), Y9
	VPCMPEQQ Y10, Y10, Y10
	VPSRLQ   $1, Y10, Y10 // all but the sign
	ANDQ     $-4, CX
	XORQ     AX, AX

next:
	CMPQ       AX, CX
	JGE        done
	VCMPPD     LESS_EQUAL, (R8)(AX*8), Y9, Y0
	VTESTPD    Y0, Y0
	JNZ        done
	VMOVUPD    (SI)(AX*8), Y0         // odds
	VMOVUPD    (R9)(AX*8), Y1         // signed weight
	VADDPD     Y0, Y8, Y2
	VBLENDVPD  Y1, Y0, Y8, Y3         // the odds for a candidate row, 1 for a real one
	VDIVPD     Y2, Y3, Y3
	VMULPD     Y1, Y3, Y3             // derivative
	VMULPD     Y2, Y2, Y2
	VDIVPD     Y2, Y0, Y0
	VANDPD     Y10, Y1, Y1
	VMULPD     Y1, Y0, Y0             // hessian
	VCVTPD2PSY Y3, X3
	VCVTPD2PSY Y0, X0
	VUNPCKLPS  X0, X3, X1
	VUNPCKHPS  X0, X3, X2
	VMOVUPS    X1, (DI)(AX*8)
	VMOVUPS    X2, 16(DI)(AX*8)
	ADDQ       $4, AX
	JMP        next

done:
	MOVQ AX, ret+96(FP)
	VZEROUPPER
	RET

// FETCH loads the bin offsets of row AX into DX and its gradient into X2. Then it loads the next
// row's index into AX, or the last row's again.
#define FETCH \
	MOVQ      (SI)(AX*8), DX; \
	VCVTPS2PD (R9)(AX*8), X2; \
	ADDQ      $4, R8;         \
	CMPQ      R8, R10;        \
	CMOVQHI   R10, R8;        \
	MOVL      (R8), AX

// ROW takes the fetched row: its bin offsets in R11, and (derivative, hessian, 1, 0) in Y0. Prefetching
// matters where a load waits for the addresses of all earlier stores, as it does on many cloud hosts.
#define ROW \
	MOVQ  DX, R11;    \
	VORPD Y8, Y2, Y0; \
	FETCH

// ADD adds Y0 to the row's bin in the next column of the group.
#define ADD \
	MOVWLZX R11, BX;            \
	SHRQ    $16, R11;           \
	VADDPD  (DI)(BX*8), Y0, Y1; \
	VMOVUPD Y1, (DI)(BX*8)

#define REPEAT(loop) \
	DECQ CX;    \
	JNZ  loop;  \
	VZEROUPPER; \
	RET

// func addRowsAVX2(h histogram, width int, group []binOffsets, gradients []gradient, rows []int32)
TEXT ·addRowsAVX2(SB), NOSPLIT, $0-104
	MOVQ         h_base+0(FP), DI
	MOVQ         width+24(FP), BX
	MOVQ         group_base+32(FP), SI
	MOVQ         gradients_base+56(FP), R9
	MOVQ         rows_base+80(FP), R8
	MOVQ         rows_len+88(FP), CX
	LEAQ         -4(R8)(CX*4), R10
	VBROADCASTSD unity<>(SB), Y8
	VXORPD       X0, X0, X0
	VBLENDPD     $4, Y8, Y0, Y8 // (0, 0, 1, 0)
	MOVL         (R8), AX
	FETCH
	CMPQ         BX, $3
	JGT          four
	JEQ          three
	CMPQ         BX, $2
	JEQ          two

one:
	ROW; ADD; REPEAT(one)

two:
	ROW; ADD; ADD; REPEAT(two)

three:
	ROW; ADD; ADD; ADD; REPEAT(three)

four:
	ROW; ADD; ADD; ADD; ADD; REPEAT(four)

#define SUBTRACT(offset) \
	VMOVUPD offset(DI), Y0;     \
	VSUBPD  offset(SI), Y0, Y0; \
	VMOVUPD Y0, offset(DI)

// func subtractHistogramAVX2(h, part histogram)
TEXT ·subtractHistogramAVX2(SB), NOSPLIT, $0-48
	MOVQ h_base+0(FP), DI
	MOVQ h_len+8(FP), CX
	MOVQ part_base+24(FP), SI

next:
	SUBTRACT(0); SUBTRACT(32); SUBTRACT(64); SUBTRACT(96)
	ADDQ $128, DI
	ADDQ $128, SI
	SUBQ $4, CX
	JGT  next
	VZEROUPPER
	RET

#define LOWEST(lane) \
	MOVQ    (8*lane)(SP), BX; \
	ORQ     $lane, BX;        \
	CMPQ    BX, AX;           \
	CMOVQCS BX, AX

// func findBestBinAVX2(bins histogram, total *gradientSums, loss float64) (gain float64, bin int)
TEXT ·findBestBinAVX2(SB), NOSPLIT, $32-56
	MOVQ         bins_base+0(FP), SI
	MOVQ         bins_len+8(FP), CX
	MOVQ         total+24(FP), DX
	VBROADCASTSD minLeafRows<>(SB), Y6
	VBROADCASTSD minLeafHessian<>(SB), Y7
	VBROADCASTSD hessianFloor<>(SB), Y8
	VBROADCASTSD loss+32(FP), Y9
	VBROADCASTSD 0(DX), Y10
	VBROADCASTSD 8(DX), Y11
	VBROADCASTSD 16(DX), Y12
	VXORPD       X5, X5, X5         // running sums
	VXORPD       X13, X13, X13      // each lane's best gain
	VXORPD       X14, X14, X14      // first index of the four bins that contain it
	XORQ         AX, AX

next:
	// Add four bins in turn, and transpose: Y0, Y1, Y2 = left derivatives, hessians, rows.
	VADDPD      0(SI), Y5, Y0
	VADDPD      32(SI), Y0, Y1
	VADDPD      64(SI), Y1, Y2
	VADDPD      96(SI), Y2, Y5
	VUNPCKLPD   Y1, Y0, Y3
	VUNPCKHPD   Y1, Y0, Y1
	VUNPCKLPD   Y5, Y2, Y4
	VUNPCKHPD   Y5, Y2, Y2
	VINSERTF128 $1, X4, Y3, Y0
	VINSERTF128 $1, X2, Y1, Y1
	VPERM2F128  $0x31, Y4, Y3, Y2

	// Y2 = whether both children are valid leaves; Y3 = right hessians.
	VSUBPD   Y2, Y12, Y3
	VUCOMISD X6, X3
	JCS      reduce
	VMINPD   Y3, Y2, Y2
	VCMPPD   GREATER_EQUAL, Y6, Y2, Y2
	VSUBPD   Y1, Y11, Y3
	VMINPD   Y3, Y1, Y4
	VCMPPD   GREATER_EQUAL, Y7, Y4, Y4
	VANDPD   Y4, Y2, Y2

	// Y0 = gain, or 0 where the split is not allowed.
	VSUBPD Y0, Y10, Y4
	VADDPD Y8, Y1, Y1
	VADDPD Y8, Y3, Y3
	VDIVPD Y1, Y0, Y1
	VDIVPD Y3, Y4, Y3
	VMULPD Y1, Y0, Y0
	VMULPD Y3, Y4, Y4
	VADDPD Y0, Y9, Y0
	VADDPD Y4, Y0, Y0
	VANDPD Y2, Y0, Y0

	VCMPPD       GREATER, Y13, Y0, Y1
	VMAXPD       Y13, Y0, Y13
	MOVQ         AX, (SP)
	VBROADCASTSD (SP), Y2
	VBLENDVPD    Y1, Y2, Y14, Y14
	ADDQ         $128, SI
	ADDQ         $4, AX
	CMPQ         AX, CX
	JLT          next

reduce:
	// The greatest gain of the four lanes, and the lowest bin that has it.
	VPERMPD   $0x4e, Y13, Y0
	VMAXPD    Y13, Y0, Y0
	VPERMILPD $5, Y0, Y1
	VMAXPD    Y1, Y0, Y0
	VMOVSD    X0, gain+40(FP)
	VCMPPD    GREATER, Y13, Y0, Y0
	VORPD     Y0, Y14, Y14          // all ones in the lanes below the maximum
	VMOVUPD   Y14, (SP)
	MOVQ      (SP), AX
	LOWEST(1); LOWEST(2); LOWEST(3)
	MOVQ      AX, bin+48(FP)
	VZEROUPPER
	RET

// MOVE processes 32 rows.
#define MOVE(offset) \
	VPXOR     (offset)(SI), Y10, Y0; \
	VPCMPGTB  Y11, Y0, Y0;           \
	VMOVDQU   (offset)(DI), Y1;      \
	VPCMPEQB  Y8, Y1, Y2;            \
	VPAND     Y2, Y0, Y0;            \
	VPBLENDVB Y0, Y9, Y1, Y1;        \
	VMOVDQU   Y1, (offset)(DI);      \
	VPMOVMSKB Y0, AX;                \
	MOVL      AX, (offset/8)(DX)

// func moveRowsAVX2(bitmap []uint64, rowLeaves, bins []uint8, m rowMove)
TEXT ·moveRowsAVX2(SB), NOSPLIT, $0-76
	MOVQ         bitmap_base+0(FP), DX
	MOVQ         bitmap_len+8(FP), CX
	MOVQ         rowLeaves_base+24(FP), DI
	MOVQ         bins_base+48(FP), SI
	LEAQ         m+72(FP), AX
	VPBROADCASTB 0(AX), Y8  // from
	VPBROADCASTB 1(AX), Y9  // to
	VPBROADCASTB 2(AX), Y10 // flip
	VPBROADCASTB 3(AX), Y11 // threshold

next:
	MOVE(0); MOVE(32)
	ADDQ $64, SI
	ADDQ $64, DI
	ADDQ $8, DX
	DECQ CX
	JNZ  next
	VZEROUPPER
	RET

// LIST writes the index of the lowest set bit and clears that bit. With no bit set, the index is
// garbage.
#define LIST(sklearnBin) \
	TZCNTQ AX, BX;           \
	ADDL   R8, BX;           \
	MOVL   BX, (4*sklearnBin)(DI); \
	BLSRQ  AX, AX

// Writing four indices at a time, and overwriting the garbage later, avoids most unpredictable branches.
//
// func listSetBitsAVX2(rows []int32, bitmap []uint64)
TEXT ·listSetBitsAVX2(SB), NOSPLIT, $0-48
	MOVQ rows_base+0(FP), DX
	MOVQ bitmap_base+24(FP), SI
	MOVQ bitmap_len+32(FP), CX
	LEAQ -8(SI)(CX*8), R10
	MOVQ (SI), R9
	XORL R8, R8

nextBlock:
	// The next uint64 is loaded before this one's stores, as in ROW.
	MOVQ    R9, AX
	ADDQ    $8, SI
	CMPQ    SI, R10
	CMOVQHI R10, SI
	MOVQ    (SI), R9
	MOVQ    DX, DI
	POPCNTQ AX, BX
	LEAQ    (DX)(BX*4), DX

nextBits:
	LIST(0); LIST(1); LIST(2); LIST(3)
	LEAQ 16(DI), DI
	JNZ  nextBits
	ADDL $64, R8
	DECQ CX
	JNZ  nextBlock
	RET
