// Products with doubles, and quotients, rounded as libvmaf rounds them. Mirrors arithmetic.rs.
// Never call these in an [[unroll]] loop, where glslc's optimiser drops `precise`.

// A double, to 36 bits. The head has 12, so its product with half of a float is exact.
struct Factor {
    float head;
    float tail;
};

// A product before it is rounded.
struct Product {
    vec3 major;
    vec3 minor;
};

Product multiply(Factor factor, vec3 x) {
    const uint HEAD_MASK = ~0xfffu;
    vec3 head = uintBitsToFloat(floatBitsToUint(x) & HEAD_MASK);
    precise vec3 major = factor.head * head;
    precise vec3 minor = factor.head * (x - head) + factor.tail * x;
    return Product(major, minor);
}

vec3 rounded(Product product) {
    precise vec3 result = product.major + product.minor;
    return result;
}

// Rounds only once, by recovering what the first addition loses.
vec3 addProduct(vec3 x, Product product) {
    precise vec3 sum = x + product.major;
    precise vec3 taken = sum - x;
    precise vec3 lost = (x - (sum - taken)) + (product.major - taken);
    precise vec3 result = sum + (lost + product.minor);
    return result;
}

// The table is for 1 to 2. Subtracting the sign and exponent carries it over to any normal x.
float estimateReciprocal(Address estimates, float x) {
    const int FRACTION_BITS = 23, INDEX_BITS = 12;
    uint bits = floatBitsToUint(x);
    uint estimate = In32(estimates + 4 * bitfieldExtract(bits, FRACTION_BITS - INDEX_BITS, INDEX_BITS)).value;
    return uintBitsToFloat(estimate + floatBitsToUint(1.0) - (bits >> FRACTION_BITS << FRACTION_BITS));
}

// One step of Newton's method from the table's estimate.
vec3 divide(Address estimates, vec3 x, vec3 y) {
    vec3 guess = vec3(estimateReciprocal(estimates, y.x), estimateReciprocal(estimates, y.y), estimateReciprocal(estimates, y.z));
    precise vec3 quotient = x * (guess + guess * (1.0 - y * guess));
    return quotient;
}
