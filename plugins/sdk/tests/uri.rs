//! Any text survives a trip through a URI.

use notedock_sdk::uri;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn a_path_and_a_query_come_back_as_they_went_in(path: String, name: String, value: String) {
        let (encoded_name, encoded_value) = (uri::encode(&name), uri::encode(&value));
        let whole = format!("{}?{encoded_name}={encoded_value}", uri::encode_path(&path));
        prop_assert!(whole.bytes().all(|byte| byte.is_ascii_graphic() && byte != b'#'));
        let (base, query) = uri::split_query(&whole).unwrap();
        prop_assert_eq!(base.matches('/').count(), path.matches('/').count());
        prop_assert_eq!(uri::decode(base).unwrap(), path);
        prop_assert_eq!(query, [(name, value)]);
    }
}

#[test]
fn a_stray_percent_sign_and_a_plus_stay() {
    assert_eq!(uri::decode("100% C++").unwrap(), "100% C++");
}

#[test]
fn escapes_that_are_not_utf8_are_refused() {
    assert!(uri::decode("%FF").is_err());
}
