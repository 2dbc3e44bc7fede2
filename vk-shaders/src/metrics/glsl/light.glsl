// Light in cd/m², from SDR and HDR alike.

// The values of `Colour.curve`.
const uint PQ = 1;
const uint HLG = 2;

const vec3 LUMINANCE = vec3(0.212639, 0.7151687, 0.07219232);
const float SDR_WHITE = 100;
const float PQ_PEAK = 10000;
const float PQ_M1 = 2610.0 / 16384;
const float PQ_M2 = 2523.0 / 32;
const float PQ_C3 = 2392.0 / 128;
// Both 1 - c1 and c2 - c3.
const float PQ_GAP = 672.0 / 4096;
const float HLG_PEAK = 1000;
const float HLG_GAMMA = 1.2;
// Its logarithm is finite, and it is as good as black.
const float DARKEST = 1e-30;

// As a share of the peak. The curve's first power lies so near 1 that floats must hold its distance from that.
vec3 pqToLight(vec3 signal) {
    // Anything less is black.
    const float LEAST_SIGNAL = 5e-7;
    vec3 x = log(max(signal, LEAST_SIGNAL)) * (-1 / PQ_M2);
    vec3 shortfall = x * (1 + x * (-1.0 / 2 + x * (1.0 / 6 + x * (-1.0 / 24 + x * (1.0 / 120 - x * (1.0 / 720))))));
    return pow(max((PQ_GAP - shortfall) / (PQ_GAP + PQ_C3 * shortfall), 1e-5), vec3(1 / PQ_M1));
}

// Likewise, the last power is taken by the series of log((1 - z) / (1 + z)).
vec3 lightToPq(vec3 light) {
    vec3 power = pow(max(light, DARKEST), vec3(PQ_M1));
    vec3 shortfall = PQ_GAP * (1 - power);
    vec3 z = shortfall / (2 + 2 * PQ_C3 * power - shortfall), square = z * z;
    return exp(-2 * PQ_M2 * z * (1 + square * (1.0 / 3 + square * (1.0 / 5 + square * (1.0 / 7)))));
}

// With BT.709's primaries, as a share of the display's peak.
vec3 hlgToLight(Colour colour, vec3 signal, float gamma) {
    const float A = 0.17883277, B = 0.28466892, C = 0.55991073;
    vec3 bright = (exp((signal - C) * (1 / A)) + B) * (1.0 / 12);
    vec3 scene = applyRows(colour.toBt709, mix(signal * signal * (1.0 / 3), bright, greaterThan(signal, vec3(0.5))));
    return scene * pow(max(dot(scene, LUMINANCE), DARKEST), gamma - 1);
}

// With BT.709's primaries. `white` is for SDR.
vec3 absoluteRgb(Colour colour, vec3 samples, float white) {
    if (colour.curve == PQ) {
        return applyRows(colour.toBt709, pqToLight(toSignals(colour, samples))) * PQ_PEAK;
    }
    if (colour.curve == HLG) {
        return hlgToLight(colour, toSignals(colour, samples), HLG_GAMMA) * HLG_PEAK;
    }
    return linearRgb(colour, samples) * white;
}

// Of the two sides' values. Fusing it with the product before would leave a rest where they are the same.
float difference(vec2 sides) {
    precise float result = sides.x - sides.y;
    return result;
}
