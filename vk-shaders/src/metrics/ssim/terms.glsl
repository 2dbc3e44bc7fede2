// One window's luminance, contrast and structure, from its moments.
//
// Each term is held as its shortfall from 1. That keeps the digits that libvmaf has in doubles,
// which decide whether identical pictures score infinite decibels or about 72, and an inexact
// division costs a share of the shortfall and not of the term.

// (0.01 * 255)^2 and (0.03 * 255)^2, as they come out in floats.
const float LUMINANCE_FLOOR = 6.50249958;
const float CONTRAST_FLOOR = 58.5224953;
const float STRUCTURE_FLOOR = CONTRAST_FLOOR / 2;

// Weighted means over a window: of each picture's samples, of their squares, and of their product.
const int REFERENCE = 0, DISTORTED = 1, REFERENCE_SQUARED = 2, DISTORTED_SQUARED = 3, PRODUCT = 4;
const int MOMENTS = 5;

// total - (x + y), without error when the two are close.
float excess(float total, float x, float y) {
    precise float difference = (total - max(x, y)) - min(x, y);
    return difference;
}

// The upper half of the mantissa. The product of two such halves is exact.
float leadingBits(float x) {
    return uintBitsToFloat(floatBitsToUint(x) & 0xfffff000u);
}

float luminanceShortfall(float reference, float distorted) {
    precise float denominator = reference * reference + distorted * distorted + LUMINANCE_FLOOR;
    float referenceHigh = leadingBits(reference), distortedHigh = leadingBits(distorted);
    precise float high = 2 * referenceHigh * distortedHigh;
    precise float low = 2 * (referenceHigh * (distorted - distortedHigh) + (reference - referenceHigh) * distorted);
    precise float shortfall = (excess(denominator, high, LUMINANCE_FLOOR) - low) / denominator;
    return shortfall;
}

float shortfallOfProduct(float x, float y) {
    precise float shortfall = x + y - x * y;
    return shortfall;
}

// Of SSIM, luminance, contrast and structure, in the order of `Terms` in terms.rs.
vec4 shortfalls(float moments[MOMENTS]) {
    float reference = moments[REFERENCE], distorted = moments[DISTORTED];
    precise float referenceVariance = max(moments[REFERENCE_SQUARED] - reference * reference, 0);
    precise float distortedVariance = max(moments[DISTORTED_SQUARED] - distorted * distorted, 0);
    precise float covariance = moments[PRODUCT] - reference * distorted;
    precise float variances = referenceVariance * distortedVariance;
    // A correctly rounded root of a square gives the number back; a GPU's may not.
    float deviations = referenceVariance == distortedVariance ? referenceVariance : sqrt(variances);
    // Beside a flat window, libvmaf takes a negative covariance for a rounding error.
    float agreement = variances > 0 ? covariance : max(covariance, 0);

    precise float spread = referenceVariance + distortedVariance + CONTRAST_FLOOR;
    precise float contrast = excess(spread, 2 * deviations, CONTRAST_FLOOR) / spread;
    precise float fullAgreement = deviations + STRUCTURE_FLOOR;
    precise float structure = (fullAgreement - (agreement + STRUCTURE_FLOOR)) / fullAgreement;
    float luminance = luminanceShortfall(reference, distorted);
    return vec4(shortfallOfProduct(shortfallOfProduct(luminance, contrast), structure), luminance, contrast, structure);
}
