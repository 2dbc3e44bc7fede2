// One window's luminance, contrast and structure, from its moments.

// (0.01 * 255)^2 and (0.03 * 255)^2, as they come out in floats.
const float LUMINANCE_FLOOR = 6.50249958;
const float CONTRAST_FLOOR = 58.5224953;
const float STRUCTURE_FLOOR = CONTRAST_FLOOR / 2;

// Weighted means over a window: of each picture's samples, of their squares, and of their product.
const int REFERENCE = 0, DISTORTED = 1, REFERENCE_SQUARED = 2, DISTORTED_SQUARED = 3, PRODUCT = 4;
const int MOMENTS = 5;

// A ratio as 0 or 1, whichever is nearer, and its distance from there. libvmaf has doubles, whose
// digits matter at both ends: near 1 they decide whether identical pictures score infinite
// decibels, and near 0 MS-SSIM's small exponents magnify them.
struct Term {
    float whole;
    float rest;
};

// `shortfall` is denominator - numerator, which the caller can form more exactly.
Term ratio(float numerator, float shortfall, float denominator) {
    bool nearOne = shortfall < numerator;
    precise float rest = (nearOne ? -shortfall : numerator) / denominator;
    return Term(nearOne ? 1 : 0, rest);
}

Term multiplyTerms(Term x, Term y) {
    precise float rest = x.whole * y.rest + x.rest * (y.whole + y.rest);
    return Term(x.whole * y.whole, rest);
}

// total - (x + y), without error when the two are close.
float excess(float total, float x, float y) {
    precise float difference = (total - max(x, y)) - min(x, y);
    return difference;
}

// The upper half of the mantissa. The product of two such halves is exact.
float leadingBits(float x) {
    return uintBitsToFloat(floatBitsToUint(x) & 0xfffff000u);
}

Term luminanceTerm(float reference, float distorted) {
    precise float denominator = reference * reference + distorted * distorted + LUMINANCE_FLOOR;
    float referenceHigh = leadingBits(reference), distortedHigh = leadingBits(distorted);
    precise float high = 2 * referenceHigh * distortedHigh;
    precise float low = 2 * (referenceHigh * (distorted - distortedHigh) + (reference - referenceHigh) * distorted);
    precise float numerator = high + low + LUMINANCE_FLOOR;
    precise float shortfall = excess(denominator, high, LUMINANCE_FLOOR) - low;
    return ratio(numerator, shortfall, denominator);
}

Term contrastTerm(float referenceVariance, float distortedVariance, float deviations) {
    precise float denominator = referenceVariance + distortedVariance + CONTRAST_FLOOR;
    precise float numerator = 2 * deviations + CONTRAST_FLOOR;
    return ratio(numerator, excess(denominator, 2 * deviations, CONTRAST_FLOOR), denominator);
}

Term structureTerm(float covariance, float deviations) {
    precise float numerator = covariance + STRUCTURE_FLOOR;
    precise float denominator = deviations + STRUCTURE_FLOOR;
    precise float shortfall = denominator - numerator;
    return ratio(numerator, shortfall, denominator);
}

// In the order of `Terms` in terms.rs.
Term[TERMS] windowTerms(float moments[MOMENTS]) {
    float reference = moments[REFERENCE], distorted = moments[DISTORTED];
    precise float referenceVariance = max(moments[REFERENCE_SQUARED] - reference * reference, 0);
    precise float distortedVariance = max(moments[DISTORTED_SQUARED] - distorted * distorted, 0);
    precise float covariance = moments[PRODUCT] - reference * distorted;
    precise float variances = referenceVariance * distortedVariance;
    // A correctly rounded root of a square gives the number back; a GPU's may not.
    float deviations = referenceVariance == distortedVariance ? referenceVariance : sqrt(variances);

    Term luminance = luminanceTerm(reference, distorted);
    Term contrast = contrastTerm(referenceVariance, distortedVariance, deviations);
    // Beside a flat window, libvmaf takes a negative covariance for a rounding error.
    Term structure = structureTerm(variances > 0 ? covariance : max(covariance, 0), deviations);
    return Term[](multiplyTerms(multiplyTerms(luminance, contrast), structure), luminance, contrast, structure);
}
