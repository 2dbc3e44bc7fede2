// From samples to CIELAB, rounded as libvmaf rounds it. In a flat area every pixel has the same
// rounding error, and one bit of a cube root can move the score by more than 1e-4.

#include "metrics/glsl/float_float.glsl"

// On the scale of 8 bits.
const vec3 BLACK = vec3(16, 128, 128);
// 1 / 219, and then over 224: 1.28033, -0.21482, -0.38059 and 2.12798.
const FloatFloat LUMA_TO_GREY = FloatFloat(0.00456620986, 1.89241345e-10);
const FloatFloat CR_TO_RED = FloatFloat(0.00571575901, -7.68261288e-11);
const FloatFloat CB_TO_GREEN = FloatFloat(-0.000959017838, -1.92570907e-11);
const FloatFloat CR_TO_GREEN = FloatFloat(-0.00169906253, 2.99513331e-11);
const FloatFloat CB_TO_BLUE = FloatFloat(0.00949991029, 4.26726682e-10);

// sRGB's curve: x / 12.92 up to the knee, and then ((x + 0.055) / 1.055)^2.4.
const float KNEE = 10.0 / 255;
const FloatFloat CURVE_SLOPE = FloatFloat(0.0773993805, 2.99868574e-10);
const FloatFloat CURVE_OFFSET = FloatFloat(0.0549999997, 2.98023217e-10);
const FloatFloat CURVE_GAIN = FloatFloat(0.947867274, 2.42938363e-08);

// The rows of sRGB's matrix, each divided by D65's white: 0.95047, 1 and 1.08883.
const FloatFloat TO_X[3] = {
    FloatFloat(0.433949977, 4.52292248e-09),
    FloatFloat(0.376209736, 1.05118589e-08),
    FloatFloat(0.189840272, -1.3362017e-10),
};
const FloatFloat TO_Y[3] = {
    FloatFloat(0.212672845, 6.8764705e-09),
    FloatFloat(0.715152144, 1.08557501e-08),
    FloatFloat(0.0721749961, -2.83105939e-09),
};
const FloatFloat TO_Z[3] = {
    FloatFloat(0.0177565794, -7.4711104e-10),
    FloatFloat(0.109467983, 1.54636126e-09),
    FloatFloat(0.872775435, 1.06339493e-09),
};

// Below the toe, a line of slope 841/108 through 4/29 replaces the cube root.
const float TOE = 216.0 / 24389;
const FloatFloat TOE_SLOPE = FloatFloat(7.7870369, 1.41285085e-07);
const FloatFloat TOE_OFFSET = FloatFloat(0.137931034, 5.13833143e-10);

// Corrects the device's estimate of x's root of this degree, given that estimate raised to the degree.
FloatFloat refineRoot(FloatFloat x, float degree, float estimate, FloatFloat raised) {
    float share = gap(x, raised) / raised.high;
    return FloatFloat(estimate, estimate * share * (1 / degree + share * (0.5 * (1 - degree) / (degree * degree))));
}

float cubeRoot(FloatFloat x) {
    float estimate = pow(x.high, 1.0 / 3);
    return narrow(refineRoot(x, 3, estimate, looseProduct(exactProduct(estimate, estimate), estimate)));
}

// A power of 2.4 is a square times its own fifth root.
FloatFloat linearise(FloatFloat signal) {
    if (signal.high <= KNEE) {
        return looseProduct(signal, CURVE_SLOPE);
    }
    FloatFloat base = multiply(looseSum(signal, CURVE_OFFSET), CURVE_GAIN), square = looseProduct(base, base);
    float estimate = pow(base.high, 0.4);
    FloatFloat twice = exactProduct(estimate, estimate), raised = looseProduct(looseProduct(twice, twice), estimate);
    return looseProduct(square, refineRoot(square, 5, estimate, raised));
}

float response(FloatFloat rgb[3], FloatFloat row[3]) {
    FloatFloat light = add(looseSum(looseProduct(rgb[0], row[0]), looseProduct(rgb[1], row[1])), looseProduct(rgb[2], row[2]));
    if (light.high <= TOE) {
        return narrow(looseSum(looseProduct(light, TOE_SLOPE), TOE_OFFSET));
    }
    return cubeRoot(light);
}

float scaledDifference(float x, float y, float gain) {
    return narrow(looseProduct(exactSum(x, -y), gain));
}

// The samples are on the scale of 8 bits.
vec3 toLab(vec3 samples) {
    vec3 centred = samples - BLACK;
    FloatFloat grey = looseProduct(LUMA_TO_GREY, centred.x);
    FloatFloat rgb[3] = {
        linearise(looseSum(grey, looseProduct(CR_TO_RED, centred.z))),
        linearise(looseSum(looseSum(grey, looseProduct(CB_TO_GREEN, centred.y)), looseProduct(CR_TO_GREEN, centred.z))),
        linearise(looseSum(grey, looseProduct(CB_TO_BLUE, centred.y))),
    };
    float x = response(rgb, TO_X), y = response(rgb, TO_Y), z = response(rgb, TO_Z);
    float lightness = narrow(looseSum(exactProduct(116, y), widen(-16)));
    return vec3(lightness, scaledDifference(x, y, 500), scaledDifference(y, z, 200));
}
