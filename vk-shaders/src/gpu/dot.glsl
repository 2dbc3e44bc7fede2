// The dot product of four bytes with four bytes, by VK_KHR_shader_integer_dot_product.
// It is declared by its SPIR-V number, since the compilers of stable distributions have no name for it.

#extension GL_EXT_spirv_intrinsics : require

// OpUDot, with the capabilities DotProduct and DotProductInput4x8BitPacked.
spirv_instruction(extensions = ["SPV_KHR_integer_dot_product"], capabilities = [6019, 6018], id = 4451)
uint unsignedDot(uint left, uint right, spirv_literal int packing);

uint dotBytes(uint left, uint right) {
    const int FOUR_BYTES = 0;
    return unsignedDot(left, right, FOUR_BYTES);
}
