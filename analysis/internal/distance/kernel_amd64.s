#include "textflag.h"

// The kernels store a block's 32 squared distances in Y0 to Y7, or Z0 to Z3, and need a
// point of at least one dimension.
#define EACH(step) \
	step(224, Y7); step(192, Y6); step(160, Y5); step(128, Y4); \
	step(96, Y3); step(64, Y2); step(32, Y1); step(0, Y0)

#define CLEAR(offset, sum) VXORPD sum, sum, sum

#define BOX_DISTANCE(offset, sum) \
	VMAXPD offset(R8), Y8, Y9; \
	VMINPD offset(R9), Y9, Y9; \
	VSUBPD Y9, Y8, Y9;     \
	VMULPD Y9, Y9, Y9;     \
	VADDPD Y9, sum, sum

#define SET_MASK(offset, sum) \
	VMOVUPD   sum, offset(DI);     \
	VCMPPD    $2, Y8, sum, Y9; \
	VMOVMSKPD Y9, BX;          \
	SHLL      $4, AX;          \
	ORL       BX, AX

// func computeBoxDistancesAVX2(distances *lanes, point []float64, low, high *lanes, limit float64) uint32
TEXT ·computeBoxDistancesAVX2(SB), NOSPLIT, $0-60
	MOVQ distances+0(FP), DI
	MOVQ point_base+8(FP), SI
	MOVQ point_len+16(FP), CX
	MOVQ low+32(FP), R8
	MOVQ high+40(FP), R9
	EACH(CLEAR)

dimension:
	VBROADCASTSD (SI), Y8
	EACH(BOX_DISTANCE)
	ADDQ $8, SI
	ADDQ $256, R8
	ADDQ $256, R9
	DECQ CX
	JNZ  dimension

	VBROADCASTSD limit+48(FP), Y8
	XORL AX, AX
	EACH(SET_MASK)
	MOVL AX, ret+56(FP)
	VZEROUPPER
	RET

#define DISTANCE(offset, sum) \
	VSUBPD offset(R8), Y8, Y9; \
	VMULPD Y9, Y9, Y9;     \
	VADDPD Y9, sum, sum

#define ADD_ROOT(offset, sum) \
	VSQRTPD sum, sum;         \
	VMULPD  offset(R9), sum, sum; \
	VADDPD  offset(DI), sum, sum; \
	VMOVUPD sum, offset(DI)

// func addDistancesAVX2(sums *lanes, point []float64, rows, weights []lanes)
TEXT ·addDistancesAVX2(SB), NOSPLIT, $0-80
	MOVQ sums+0(FP), DI
	MOVQ rows_base+32(FP), R8
	MOVQ weights_base+56(FP), R9
	MOVQ weights_len+64(FP), DX

block:
	DECQ DX
	JS   done
	MOVQ point_base+8(FP), SI
	MOVQ point_len+16(FP), CX
	EACH(CLEAR)

dimension:
	VBROADCASTSD (SI), Y8
	EACH(DISTANCE)
	ADDQ $8, SI
	ADDQ $256, R8
	DECQ CX
	JNZ  dimension

	EACH(ADD_ROOT)
	ADDQ $256, R9
	JMP  block

done:
	VZEROUPPER
	RET

#define EACH_WIDE(step) step(192, Z3); step(128, Z2); step(64, Z1); step(0, Z0)

#define CLEAR_WIDE(offset, sum) VPXORQ sum, sum, sum

#define DISTANCE_WIDE(offset, sum) \
	VSUBPD offset(R8), Z8, Z9; \
	VMULPD Z9, Z9, Z9;     \
	VADDPD Z9, sum, sum

// func addDistancesAVX512(sums *lanes, point []float64, rows, weights []lanes)
TEXT ·addDistancesAVX512(SB), NOSPLIT, $0-80
	MOVQ sums+0(FP), DI
	MOVQ rows_base+32(FP), R8
	MOVQ weights_base+56(FP), R9
	MOVQ weights_len+64(FP), DX

block:
	DECQ DX
	JS   done
	MOVQ point_base+8(FP), SI
	MOVQ point_len+16(FP), CX
	EACH_WIDE(CLEAR_WIDE)

dimension:
	VBROADCASTSD (SI), Z8
	EACH_WIDE(DISTANCE_WIDE)
	ADDQ $8, SI
	ADDQ $256, R8
	DECQ CX
	JNZ  dimension

	EACH_WIDE(ADD_ROOT)
	ADDQ $256, R9
	JMP  block

done:
	VZEROUPPER
	RET
