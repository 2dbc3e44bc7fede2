// Sums of floats that round only once, as libvmaf's do: its filters round each product to a float,
// add those in a double, and round the total. Nothing less will do, because a variance is the
// difference of two such totals, and their last bit moves a bright pixel's score by 1e-4.
//
// Adding a large offset rounds a term to a fixed grid. The parts on the grid add up without error,
// and the remainders are so small that their own rounding errors do not reach the total.
//
// Never call these in an [[unroll]] loop: glslc's optimiser drops `precise` from the copies that
// it makes, and then fuses their products into their sums.

// An offset serves sums of up to a third of its size, of either sign. Samples lie between 0 and
// 256, and overshoot by less than half of that when they are halved.
const float SAMPLE_OFFSET = 3 << 9;
const float PRODUCT_OFFSET = 3 << 18;

struct Exact {
    float onGrid;
    float remainder;
};

// A sum that is taking terms one by one. It keeps the offset in, which saves an addition on each.
struct Running {
    float raised;
    float remainder;
};

float roundedProduct(float x, float y) {
    precise float product = x * y;
    return product;
}

Running startSum(float term, float offset) {
    precise float raised = offset + term;
    precise float remainder = term - (raised - offset);
    return Running(raised, remainder);
}

Running addTerm(Running sum, float term) {
    precise float raised = sum.raised + term;
    precise float remainder = sum.remainder + (term - (raised - sum.raised));
    return Running(raised, remainder);
}

Exact finishSum(Running sum, float offset) {
    precise float onGrid = sum.raised - offset;
    return Exact(onGrid, sum.remainder);
}

Exact toExact(float term, float offset) {
    return finishSum(startSum(term, offset), offset);
}

// Both were made with the same offset.
Exact addExact(Exact x, Exact y) {
    precise float onGrid = x.onGrid + y.onGrid;
    precise float remainder = x.remainder + y.remainder;
    return Exact(onGrid, remainder);
}

float roundExact(Exact sum) {
    precise float total = sum.onGrid + sum.remainder;
    return total;
}
