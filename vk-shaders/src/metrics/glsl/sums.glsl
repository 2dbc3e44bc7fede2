// Adding a workgroup's counts to a job's 64-bit sums. The includer defines SUM_COUNT.
// Integer addition makes the totals independent of tiling and of scheduling.

#extension GL_KHR_shader_subgroup_arithmetic : require

layout(buffer_reference, buffer_reference_align = 8) buffer Sum { uint low; uint high; };

const int LIMB_BITS = 20;

shared uint workgroupSums[SUM_COUNT];

// A barrier must come between this and the first addToSum.
void clearSums() {
    if (gl_LocalInvocationIndex < SUM_COUNT) {
        workgroupSums[gl_LocalInvocationIndex] = 0;
    }
}

// The workgroup's total must fit 32 bits.
void addToSum(int index, uint value) {
    uint total = subgroupAdd(value);
    if (subgroupElect()) {
        atomicAdd(workgroupSums[index], total);
    }
}

// For a value below 2^40: takes two sums, which `wide_sum` in metrics/sums.rs joins.
void addToWideSum(int index, uint64_t value) {
    addToSum(index, uint(value) & ((1 << LIMB_BITS) - 1));
    addToSum(index + 1, uint(value >> LIMB_BITS));
}

// A float from 0 to 2^60, rounded to a whole number, in three parts of which the lowest comes first.
// It stays in floats, where every step is exact, because NVIDIA's driver takes the low half of a
// conversion to 64 bits from one to 32, which saturates.
vec3 toLimbs(float value) {
    const float LIMB = 1 << LIMB_BITS;
    precise float high = floor(value * (1 / (LIMB * LIMB))), rest = value - high * (LIMB * LIMB);
    precise float middle = floor(rest * (1 / LIMB)), low = rest - middle * LIMB;
    return vec3(roundEven(low), middle, high);
}

// For the limbs of up to 8 values: takes three sums, which `limb_sum` in metrics/sums.rs joins.
void addLimbs(int index, vec3 limbs) {
    addToSum(index, uint(limbs.x));
    addToSum(index + 1, uint(limbs.y));
    addToSum(index + 2, uint(limbs.z));
}

void publishSums(Address sums) {
    barrier();
    if (gl_LocalInvocationIndex < SUM_COUNT) {
        // 64-bit atomics are optional in Vulkan, so the carry is passed on by hand.
        Sum sum = Sum(sums + 8 * gl_LocalInvocationIndex);
        uint value = workgroupSums[gl_LocalInvocationIndex];
        if (atomicAdd(sum.low, value) > ~value) {
            atomicAdd(sum.high, 1);
        }
    }
}
