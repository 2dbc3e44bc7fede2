// VIF's filters as products of byte matrices: samples and taps are written in base 256, so every sum is exact.

// Four numbers: word d holds digit d of each.
#define Digits uvec4

uint selectEvenBytes(uint even, uint odd) {
    return odd ^ ((even ^ odd) & evenBytes);
}

// For numbers of `count` digits.
Digits toDigits(uvec4 numbers, int count) {
    uvec2 low, high;
    [[unroll]] for (int i = 0; i < 2; i++) {
        u16vec2 first = unpack16(numbers[i]), second = unpack16(numbers[i + 2]);
        low[i] = count > 2 ? pack32(u16vec2(first.x, second.x)) : numbers[i] + (numbers[i + 2] << 16);
        high[i] = pack32(u16vec2(first.y, second.y));
    }
    return count == 1 ? Digits(low.x + (low.y << DIGIT_BITS), 0, 0, 0) : Digits(
        selectEvenBytes(low.x, low.y << DIGIT_BITS), selectEvenBytes(low.x >> DIGIT_BITS, low.y),
        selectEvenBytes(high.x, high.y << DIGIT_BITS), selectEvenBytes(high.x >> DIGIT_BITS, high.y));
}

// The halving matrix makes every second output of the next scale's filter: eight rows of low digits, then eight of high ones.
void storeTaps() {
    const int ROW_WORDS = 2 * BLOCK / 4;
    for (int index = int(gl_LocalInvocationIndex); index < BLOCK * ROW_WORDS; index += TEAMS * LANES) {
        int row = index / ROW_WORDS, word = index % ROW_WORDS, quad = row * TAP_ROW_QUADS + word / 4;
        uvec4 taps, halvingTaps;
        [[unroll]] for (int i = 0; i < 4; i++) {
            taps[i] = tapAt(SCALE, 4 * word + i - MAX_RADIUS - row);
            halvingTaps[i] = tapAt(NEXT_SCALE, 4 * word + i - MAX_RADIUS - row % LINES * 2);
        }
        Digits digits = toDigits(taps, 2), halvingDigits = toDigits(halvingTaps, 2);
        matrixQuads[quad + 2 * LOW_TAPS][word % 4] = digits.x;
        matrixQuads[quad + 2 * HIGH_TAPS][word % 4] = digits.y;
        matrixQuads[quad + 2 * HALVING_TAPS][word % 4] = row < LINES ? halvingDigits.x : halvingDigits.y;
    }
}

struct Filters {
    LeftMatrix low;
    LeftMatrix high;
    LeftMatrix halving;
};

Filters loadFilters() {
    Filters filters;
    filters.low = loadLeft(2 * LOW_TAPS, TAP_ROW_QUADS);
    filters.high = loadLeft(2 * HIGH_TAPS, TAP_ROW_QUADS);
    filters.halving = loadLeft(2 * HALVING_TAPS, TAP_ROW_QUADS);
    return filters;
}

uint factorOffset(int factor) {
    return BLOCK * TAP_ROW_QUADS + matrixTeam() * LINES * LINE_QUADS + 2 * factor;
}

// Puts a lane's four numbers of line lane / 4 in the first or second block of `count` factors.
void storeDigits(int factor, int count, int block, Digits digits) {
    [[unroll]] for (int digit = 0; digit < MAX_DIGITS; digit++) {
        if (digit < count) {
            matrixQuads[factorOffset(factor + digit) + matrixLane() / 4 * LINE_QUADS + block][matrixLane() % 4] = digits[digit];
        }
    }
}

// Filters the numbers in `count` factors, then rounds and shifts.
uvec4 blurDigits(Filters filters, int factor, int count, int shift) {
    uvec4 result = uvec4(0), sum = uvec4((1 << shift) >> 1);
    [[unroll]] for (int place = 0; place <= MAX_DIGITS; place++) {
        uvec4 nextSum = uvec4(0);
        if (place < count) {
            RightMatrix digits = loadRight(factorOffset(factor + place), LINE_QUADS);
            sum = multiplyAdd(filters.low, digits, sum);
            nextSum = multiplyAdd(filters.high, digits, nextSum);
        }
        // The whole sum needs up to 48 bits, so places are dropped as soon as they have carried.
        int excess = DIGIT_BITS * place - shift;
        result = excess > 0 ? result + (sum << (excess & 31)) : (result + sum) >> clamp(-excess, 0, DIGIT_BITS);
        sum = nextSum;
    }
    return result;
}

// Likewise with the halving filter, for numbers of one or two digits.
uvec2 halveDigits(Filters filters, int factor, int count, int shift) {
    uvec4 sums = multiplyAdd(filters.halving, loadRight(factorOffset(factor), LINE_QUADS), uvec4(0));
    if (count > 1) {
        sums += multiplyAdd(filters.halving, loadRight(factorOffset(factor + 1), LINE_QUADS), uvec4(0)) << DIGIT_BITS;
    }
    return (sums.xy + (sums.zw << DIGIT_BITS) + (1 << (shift - 1))) >> shift;
}
