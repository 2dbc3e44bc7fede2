// From each pixel's moments to the scale's sums.

// The job's sums, in the order that vif/mod.rs reads them. One numerator follows for each limit.
const int FLAT_PIXELS = 0, FLAT_VARIANCE = 1, DENOMINATOR = 3, NUMERATORS = 4;
const int SUM_COUNT = NUMERATORS + LIMIT_COUNT;

#include "metrics/glsl/sums.glsl"

struct Totals {
    uint flatPixels;
    uint64_t flatVariance;
    uint denominator;
    uint numerators[MAX_LIMITS];
};

// The mean of the products less the product of the means.
int covarianceOf(uint meanProduct, uint leftMean, uint rightMean) {
    return int(meanProduct - uint((uint64_t(leftMean) * rightMean + (1ul << 31)) >> 32));
}

uint information(uint signal, uint noise) {
    return log2Fixed(log2Table, signal + noise + NOISE_VARIANCE) - log2Fixed(log2Table, noise + NOISE_VARIANCE);
}

// Makes a pixel add nothing: it will be counted as flat, so the count is lowered beforehand.
void leaveOutUnless(bool inside, inout Moments moments, inout Totals totals) {
    moments.variance = inside ? moments.variance : 0;
    moments.distortedVariance = inside ? moments.distortedVariance : 0;
    totals.flatPixels -= uint(!inside);
}

// Returns false if the numerators are left for scoreWithDoubles. It has no branch, so that the
// pixels of a run hide each other's table look-ups.
bool scorePixel(Moments moments, inout Totals totals) {
    bool varies = moments.variance >= NOISE_VARIANCE;
    totals.flatPixels += uint(!varies);
    totals.flatVariance += varies ? 0 : uint(moments.distortedVariance);
    totals.denominator += log2Fixed(log2Table, (varies ? moments.variance : 0) + NOISE_VARIANCE) - NOISE_VARIANCE_LOG2 * LOG2_ONE;

    bool keeps = varies && moments.covariance > 0 && moments.distortedVariance > 0;
    Channel channel = estimateChannel(moments);
    bool certain = channel.certain;
    [[unroll]] for (int limit = 0; limit < LIMIT_COUNT; limit++) {
        certain = certain && !(FRACTIONAL_LIMITS && needsDoubles(channel, limits[limit]));
    }
    // With no signal there is no information, and whatever the estimate was stays inside the table.
    bool counts = keeps && certain;
    [[unroll]] for (int limit = 0; limit < LIMIT_COUNT; limit++) {
        totals.numerators[limit] += information(counts ? limitedSignal(channel, moments, limits[limit]) : 0, channel.noise);
    }
    return certain || !keeps;
}

void scoreWithDoubles(Moments moments, inout Totals totals) {
    SoftF64 gain = exactGain(moments);
    uint noise = exactNoise(gain, moments);
    [[unroll]] for (int limit = 0; limit < LIMIT_COUNT; limit++) {
        totals.numerators[limit] += information(exactSignal(gain, moments, limits[limit]), noise);
    }
}

void scoreRun(Moments moments[RUN], inout Totals totals) {
    uint undecided = 0;
    [[unroll]] for (int i = 0; i < RUN; i++) {
        undecided |= scorePixel(moments[i], totals) ? 0 : 1 << i;
    }
    // One copy of the slow code serves the run. Selecting keeps `moments` in registers.
    [[dont_unroll]] for (; undecided != 0; undecided &= undecided - 1) {
        Moments chosen = moments[0];
        [[unroll]] for (int i = 1; i < RUN; i++) {
            if (i == findLSB(undecided)) {
                chosen = moments[i];
            }
        }
        scoreWithDoubles(chosen, totals);
    }
}

void publishTotals(Job job, Totals totals) {
    addToSum(FLAT_PIXELS, totals.flatPixels);
    addToWideSum(FLAT_VARIANCE, totals.flatVariance);
    addToSum(DENOMINATOR, totals.denominator);
    [[unroll]] for (int limit = 0; limit < LIMIT_COUNT; limit++) {
        addToSum(NUMERATORS + limit, totals.numerators[limit]);
    }
    publishSums(job.sums + sumsOffset);
}
