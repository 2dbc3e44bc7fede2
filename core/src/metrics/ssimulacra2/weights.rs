//! The fitted constants that turn SSIMULACRA 2's error norms into its score.

use std::ops::Range;

/// A row for each norm (1, then 4) of each scale of X, then of Y, then of B. Its columns weigh
/// dissimilarity, added edges and lost edges.
const WEIGHTS: [[f64; 3]; 36] = [
    [0.0, 0.0007376606707406586, 0.0],
    [0.0, 0.0007793481682867309, 0.0],
    [0.0, 0.0004371155730107379, 0.0],
    [
        1.1041726426657346,
        0.00066284834129271,
        0.00015231632783718752,
    ],
    [0.0, 0.0016406437456599754, 0.0],
    [1.8422455520539298, 11.441172603757666, 0.0],
    [0.0007989109436015163, 0.000176816438078653, 0.0],
    [1.8787594979546387, 10.94906990605142, 0.0],
    [0.0007289346991508072, 0.9677937080626833, 0.0],
    [
        0.00014003424285435884,
        0.9981766977854967,
        0.00031949755934435053,
    ],
    [0.0004550992113792063, 0.0, 0.0],
    [0.0013648766163243398, 0.0, 0.0],
    [0.0, 0.0, 0.0],
    [7.466890328078848, 0.0, 17.445833984131262],
    [0.0006235601634041466, 0.0, 0.0],
    [6.683678146179332, 0.00037724407979611296, 1.027889937768264],
    [225.20515300849274, 0.0, 0.0],
    [
        19.213238186143016,
        0.0011401524586618361,
        0.001237755635509985,
    ],
    [176.39317598450694, 0.0, 0.0],
    [
        24.43300999870476,
        0.28520802612117757,
        0.0004485436923833408,
    ],
    [0.0, 0.0, 0.0],
    [34.77906344483772, 44.835625328877896, 0.0],
    [0.0, 0.0, 0.0],
    [0.0, 0.0, 0.0],
    [0.0, 0.0008680556573291698, 0.0],
    [0.0, 0.0, 0.0],
    [0.0, 0.0005313191874358747, 0.0],
    [0.00016533814161379112, 0.0, 0.0],
    [0.0, 0.0, 0.0],
    [0.0004179171803251336, 0.0017290828234722833, 0.0],
    [0.0020827005846636437, 0.0, 0.0],
    [8.826982764996862, 23.19243343998926, 0.0],
    [95.1080498811086, 0.9863978034400682, 0.9834382792465353],
    [0.0012286405048278493, 171.2667255897307, 0.9807858872435379],
    [0.0, 0.0, 0.0],
    [0.0005130064588990679, 0.0, 0.00010854057858411537],
];
const GAIN: f64 = 0.9562382616834844;
/// The coefficients of the first, second and third power.
const CUBIC: [f64; 3] = [
    2.326765642916932,
    -0.020884521182843837,
    6.248496625763138e-5,
];
const EXPONENT: f64 = 0.6276336467831387;

/// Whether the dissimilarity has any weight in these rows.
pub(super) fn weigh_dissimilarity(rows: Range<usize>) -> bool {
    WEIGHTS[rows].iter().any(|row| row[0] != 0.0)
}

/// Each of the `norms` that start at this row, times its weight.
pub(super) fn weigh(
    first_row: usize,
    norms: impl Iterator<Item = f64>,
) -> impl Iterator<Item = f64> {
    let weights = WEIGHTS[first_row..].as_flattened();
    norms.zip(weights).map(|(norm, weight)| norm * weight)
}

/// `norms` come in the order of the weights. As in the original, a picture with fewer than six
/// scales takes the rows without gaps, so its later channels get other channels' weights.
pub fn score(norms: impl Iterator<Item = f64>) -> f64 {
    let error = GAIN * weigh(0, norms).sum::<f64>();
    let shaped = CUBIC
        .iter()
        .rfold(0.0, |higher, coefficient| (higher + coefficient) * error);
    100.0 - 10.0 * shaped.powf(EXPONENT)
}
