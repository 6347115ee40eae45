//! Which addresses a granted origin may lead to.

use ipnet::IpNet;
use std::{
    net::{IpAddr, Ipv4Addr},
    sync::LazyLock,
};
use url::Host;

/// IANA's special-purpose ranges that are not reachable across the internet, and multicast.
static SPECIAL: LazyLock<[IpNet; 18]> = LazyLock::new(|| {
    [
        "0.0.0.0/8",
        "10.0.0.0/8",
        "100.64.0.0/10",
        "127.0.0.0/8",
        "169.254.0.0/16",
        "172.16.0.0/12",
        "192.0.0.0/24",
        "192.0.2.0/24",
        "192.88.99.0/24",
        "192.168.0.0/16",
        "198.18.0.0/15",
        "198.51.100.0/24",
        "203.0.113.0/24",
        "224.0.0.0/3",
        "2001::/23",
        "2001:db8::/32",
        "2002::/16",
        "3fff::/20",
    ]
    .map(|range| range.parse().expect("a valid range"))
});

fn is_public(address: IpAddr) -> bool {
    match address.to_canonical() {
        // NAT64 stands for the IPv4 address in its last four bytes.
        IpAddr::V6(v6) if v6.segments()[..6] == [0x64, 0xff9b, 0, 0, 0, 0] => {
            is_public(Ipv4Addr::from_bits(v6.to_bits() as u32).into())
        }
        IpAddr::V6(v6) if v6.segments()[0] >> 13 != 1 => false,
        address => !SPECIAL.iter().any(|range| range.contains(&address)),
    }
}

/// Whether a request to `host` may go to `address`. One that is not public must be named by a
/// granted origin on the same port: `named` holds the hosts of those.
pub fn allowed(host: &Host, address: IpAddr, named: &[Host]) -> bool {
    let literal = match address.to_canonical() {
        IpAddr::V4(v4) => Host::Ipv4(v4),
        IpAddr::V6(v6) => Host::Ipv6(v6),
    };
    is_public(address)
        || named.contains(&literal)
        || address.is_loopback() && matches!(host, Host::Domain(name) if name == "localhost")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn may(host: &str, address: &str, named: &[&str]) -> bool {
        let named: Vec<_> = named
            .iter()
            .map(|host| Host::parse(host).unwrap())
            .collect();
        allowed(
            &Host::parse(host).unwrap(),
            address.parse().unwrap(),
            &named,
        )
    }

    #[test]
    fn a_name_may_lead_only_to_public_addresses() {
        for public in [
            "93.184.215.14",
            "172.32.0.1",
            "2606:4700::1",
            "64:ff9b::5db8:d70e",
        ] {
            assert!(may("example.com", public, &["example.com"]), "{public}");
        }
        for special in [
            "127.0.0.1",
            "0.0.0.0",
            "10.1.2.3",
            "172.31.0.1",
            "192.168.1.1",
            "169.254.1.1",
            "100.64.0.1",
            "255.255.255.255",
            "::1",
            "::",
            "fd00::1",
            "fe80::1",
            "ff02::1",
            "::ffff:10.0.0.1",
            "64:ff9b::a00:1",
            "2002:a00:1::",
        ] {
            assert!(!may("example.com", special, &["example.com"]), "{special}");
        }
    }

    #[test]
    fn a_private_address_needs_a_grant_that_names_it() {
        assert!(may("10.0.0.5", "10.0.0.5", &["10.0.0.5"]));
        assert!(may(
            "wiki.example",
            "10.0.0.5",
            &["wiki.example", "10.0.0.5"]
        ));
        assert!(!may(
            "wiki.example",
            "10.0.0.6",
            &["wiki.example", "10.0.0.5"]
        ));
        assert!(may("localhost", "::1", &["localhost"]));
        assert!(!may("localhost", "10.0.0.5", &["localhost"]));
    }
}
