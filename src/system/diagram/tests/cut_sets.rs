use dashu_int::UBig;
use proptest::collection::vec;
use proptest::prelude::*;

use super::oracle::cases;
use crate::numeric::testing::seeded;

fn members(set: usize) -> Vec<usize> {
    (0..usize::BITS as usize).filter(|own| set >> own & 1 == 1).collect()
}

proptest! {
    #![proptest_config(seeded(400))]

    #[test]
    fn the_cut_sets_are_the_minimal_true_rows_of_the_truth_table(
        case in cases(8),
        max_order in prop::option::of(0..5_usize),
        weights in vec(prop_oneof![4 => 0.0..1.0, 1 => Just(0.0), 2 => Just(0.5)], 8),
    ) {
        let is_minimal = |set: usize| (0..set).all(|part| part & set != part || !case.table[part]);
        let is_kept = |set: usize| members(set).len() <= max_order.unwrap_or(usize::MAX);
        let is_cut_set = |set: usize| case.table[set] && is_minimal(set) && is_kept(set);
        let mut expected: Vec<_> = (0..case.table.len()).filter(|&set| is_cut_set(set)).map(members).collect();
        expected.sort();
        let family = case.diagram().cut_sets(max_order).unwrap();
        assert_eq!(*family.count(), UBig::from(expected.len()));
        assert!((0..case.table.len()).all(|set| family.contains(&members(set)) == is_cut_set(set)));

        let (listed, likely): (Vec<_>, _) = (family.iter().collect(), family.most_likely(&weights, 1000));
        assert!(listed.is_sorted_by_key(Vec::len));
        let product = |set: &Vec<usize>| set.iter().map(|&own| weights[own]).product::<f64>();
        assert!(likely.is_sorted_by(|a, b| product(a) * (1.0 + 1e-12) >= product(b)));
        assert_eq!(family.most_likely(&weights, 2), likely[..likely.len().min(2)]);
        for mut sets in [listed, likely] {
            sets.sort();
            assert_eq!(sets, expected);
        }
    }
}
