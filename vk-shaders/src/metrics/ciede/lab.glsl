// From samples to CIELAB, rounded as libvmaf rounds it. In a flat area every pixel has the same
// rounding error, and one bit of a cube root can move the score by more than 1e-4.

#include "metrics/glsl/wide.glsl"

// On the scale of 8 bits.
const vec3 BLACK = vec3(16, 128, 128);
// 1 / 219, and then over 224: 1.28033, -0.21482, -0.38059 and 2.12798.
const Wide LUMA_TO_GREY = Wide(0.00456620986, 1.89241345e-10);
const Wide CR_TO_RED = Wide(0.00571575901, -7.68261288e-11);
const Wide CB_TO_GREEN = Wide(-0.000959017838, -1.92570907e-11);
const Wide CR_TO_GREEN = Wide(-0.00169906253, 2.99513331e-11);
const Wide CB_TO_BLUE = Wide(0.00949991029, 4.26726682e-10);

// sRGB's curve: x / 12.92 up to the knee, and then ((x + 0.055) / 1.055)^2.4.
const float KNEE = 10.0 / 255;
const Wide CURVE_SLOPE = Wide(0.0773993805, 2.99868574e-10);
const Wide CURVE_OFFSET = Wide(0.0549999997, 2.98023217e-10);
const Wide CURVE_GAIN = Wide(0.947867274, 2.42938363e-08);

// The rows of sRGB's matrix, each divided by D65's white: 0.95047, 1 and 1.08883.
const Wide TO_X[3] = {
    Wide(0.433949977, 4.52292248e-09),
    Wide(0.376209736, 1.05118589e-08),
    Wide(0.189840272, -1.3362017e-10),
};
const Wide TO_Y[3] = {
    Wide(0.212672845, 6.8764705e-09),
    Wide(0.715152144, 1.08557501e-08),
    Wide(0.0721749961, -2.83105939e-09),
};
const Wide TO_Z[3] = {
    Wide(0.0177565794, -7.4711104e-10),
    Wide(0.109467983, 1.54636126e-09),
    Wide(0.872775435, 1.06339493e-09),
};

// Below the toe, a line of slope 841/108 through 4/29 replaces the cube root.
const float TOE = 216.0 / 24389;
const Wide TOE_SLOPE = Wide(7.7870369, 1.41285085e-07);
const Wide TOE_OFFSET = Wide(0.137931034, 5.13833143e-10);

// Corrects the device's estimate of x's root of this degree, given that estimate raised to the degree.
Wide refineRoot(Wide x, float degree, float estimate, Wide raised) {
    float share = gap(x, raised) / raised.high;
    return Wide(estimate, estimate * share * (1 / degree + share * (0.5 * (1 - degree) / (degree * degree))));
}

float cubeRoot(Wide x) {
    float estimate = pow(x.high, 1.0 / 3);
    return narrow(refineRoot(x, 3, estimate, looseProduct(exactProduct(estimate, estimate), estimate)));
}

// A power of 2.4 is a square times its own fifth root.
Wide linearise(Wide signal) {
    if (signal.high <= KNEE) {
        return looseProduct(signal, CURVE_SLOPE);
    }
    Wide base = multiply(looseSum(signal, CURVE_OFFSET), CURVE_GAIN), square = looseProduct(base, base);
    float estimate = pow(base.high, 0.4);
    Wide twice = exactProduct(estimate, estimate), raised = looseProduct(looseProduct(twice, twice), estimate);
    return looseProduct(square, refineRoot(square, 5, estimate, raised));
}

float response(Wide rgb[3], Wide row[3]) {
    Wide light = add(looseSum(looseProduct(rgb[0], row[0]), looseProduct(rgb[1], row[1])), looseProduct(rgb[2], row[2]));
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
    Wide grey = looseProduct(LUMA_TO_GREY, centred.x);
    Wide rgb[3] = {
        linearise(looseSum(grey, looseProduct(CR_TO_RED, centred.z))),
        linearise(looseSum(looseSum(grey, looseProduct(CB_TO_GREEN, centred.y)), looseProduct(CR_TO_GREEN, centred.z))),
        linearise(looseSum(grey, looseProduct(CB_TO_BLUE, centred.y))),
    };
    float x = response(rgb, TO_X), y = response(rgb, TO_Y), z = response(rgb, TO_Z);
    float lightness = narrow(looseSum(exactProduct(116, y), widen(-16)));
    return vec3(lightness, scaledDifference(x, y, 500), scaledDifference(y, z, 200));
}
