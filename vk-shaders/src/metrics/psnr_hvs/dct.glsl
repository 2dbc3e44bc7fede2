// Xiph.Org's 8-point integer DCT, on both pictures at once. Its roundings are part of the metric.

const int SIDE = 8;
const int FACTOR_BITS = 15;

// The three shears that make up each rotation.
const ivec3 QUARTER_PI = ivec3(-13573, 23170, -13573);
const ivec3 THREE_EIGHTHS_PI = ivec3(-21895, 30274, -21895);
const ivec3 SCALED_QUARTER_PI = ivec3(19195, 23170, -29956);
const ivec3 SIXTEENTH_PI = ivec3(3227, -6393, 3227);
const ivec3 THREE_SIXTEENTHS_PI = ivec3(9940, -18205, 9940);

// Rounds towards zero.
ivec2 halve(ivec2 value) {
    return (value - (value >> 31)) >> 1;
}

// The product is rounded before it takes the factor's sign.
ivec2 shear(ivec2 value, int factor) {
    ivec2 product = (value * abs(factor) + (1 << (FACTOR_BITS - 1))) >> FACTOR_BITS;
    return factor < 0 ? -product : product;
}

void rotate(inout ivec2 x, inout ivec2 y, ivec3 shears) {
    x += shear(y, shears.x);
    y += shear(x, shears.y);
    x += shear(y, shears.z);
}

ivec2[SIDE] transform(ivec2 x[SIDE]) {
    ivec2 outerDifference = x[0] - x[7], secondSum = x[1] + x[6];
    ivec2 thirdDifference = x[2] - x[5], innerSum = x[3] + x[4];
    ivec2 y[SIDE];

    y[0] = x[0] - halve(outerDifference) + halve(innerSum);
    y[6] = y[0] - innerSum;
    y[2] = halve(secondSum) - (x[2] - halve(thirdDifference));
    y[4] = y[2] - secondSum;
    rotate(y[0], y[4], QUARTER_PI);
    rotate(y[6], y[2], THREE_EIGHTHS_PI);

    y[3] = thirdDifference;
    y[5] = x[6] - halve(secondSum);
    rotate(y[3], y[5], SCALED_QUARTER_PI);
    y[7] = halve(y[5]) - (halve(innerSum) - x[4]);
    y[5] -= y[7];
    y[3] = halve(outerDifference) - y[3];
    y[1] = outerDifference - y[3];
    rotate(y[7], y[1], SIXTEENTH_PI);
    rotate(y[5], y[3], THREE_SIXTEENTHS_PI);
    return y;
}
