// Adding a workgroup's counts to a job's 64-bit sums. The includer defines SUM_COUNT.
// Integer addition makes the totals independent of tiling and of scheduling.

#extension GL_KHR_shader_subgroup_arithmetic : require

layout(buffer_reference, buffer_reference_align = 8) buffer Sum { uint low; uint high; };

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
    const int LOW_BITS = 20;
    addToSum(index, uint(value) & ((1 << LOW_BITS) - 1));
    addToSum(index + 1, uint(value >> LOW_BITS));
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
