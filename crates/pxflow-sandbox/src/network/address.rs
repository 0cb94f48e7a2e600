//! Which addresses a granted name may lead to.

use std::net::{IpAddr, Ipv4Addr};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Reach {
    Public,
    /// An organization's own network.
    Private,
    Loopback,
    /// Link-local (where clouds keep their credentials), multicast, reserved and the like.
    Special,
}

/// From IANA's registries of special-purpose addresses. The first match decides.
const V4: &[([u8; 4], u32, Reach)] = &[
    ([127, 0, 0, 0], 8, Reach::Loopback),
    ([10, 0, 0, 0], 8, Reach::Private),
    ([172, 16, 0, 0], 12, Reach::Private),
    ([192, 168, 0, 0], 16, Reach::Private),
    ([100, 64, 0, 0], 10, Reach::Private),
    ([0, 0, 0, 0], 8, Reach::Special),
    ([169, 254, 0, 0], 16, Reach::Special),
    ([192, 0, 0, 0], 24, Reach::Special),
    ([192, 0, 2, 0], 24, Reach::Special),
    ([192, 88, 99, 0], 24, Reach::Special),
    ([198, 18, 0, 0], 15, Reach::Special),
    ([198, 51, 100, 0], 24, Reach::Special),
    ([203, 0, 113, 0], 24, Reach::Special),
    ([224, 0, 0, 0], 3, Reach::Special),
];

fn reach(address: IpAddr) -> Reach {
    match address.to_canonical() {
        IpAddr::V4(address) => {
            let is_within = |first: [u8; 4], bits: u32| {
                (address.to_bits() ^ u32::from_be_bytes(first)) >> (32 - bits) == 0
            };
            V4.iter().find(|(first, bits, _)| is_within(*first, *bits)).map_or(Reach::Public, |range| range.2)
        }
        IpAddr::V6(address) => match address.segments() {
            [0, 0, 0, 0, 0, 0, 0, 1] => Reach::Loopback,
            // NAT64 carries an IPv4 address.
            [0x64, 0xff9b, 0, 0, 0, 0, ..] => reach(Ipv4Addr::from_bits(address.to_bits() as u32).into()),
            [0xfc00..=0xfdff, ..] => Reach::Private,
            // Protocol assignments with Teredo, documentation, and 6to4.
            [0x2001, 0..=0x1ff | 0xdb8, ..] | [0x2002, ..] | [0x3fff, 0..=0xfff, ..] => Reach::Special,
            [0x2000..=0x3fff, ..] => Reach::Public,
            _ => Reach::Special,
        },
    }
}

/// Whoever owns a name decides where it leads, so a grant of it reaches only public addresses unless the
/// administrator said otherwise. A grant of an address is not looked up, and never comes here.
pub fn may_lead_to(name: &str, address: IpAddr, allow_private: bool) -> bool {
    match reach(address) {
        reach if name == "localhost" => reach == Reach::Loopback,
        reach => reach == Reach::Public || (allow_private && reach == Reach::Private),
    }
}

#[cfg(test)]
mod tests {
    use super::may_lead_to;

    fn allowed(name: &str, addresses: &str, allow_private: bool) -> Vec<bool> {
        addresses
            .split(' ')
            .map(|address| may_lead_to(name, address.parse().unwrap(), allow_private))
            .collect()
    }

    #[test]
    fn a_name_may_lead_to_public_addresses() {
        let public = "1.0.0.1 9.255.255.255 11.0.0.0 172.15.255.255 172.32.0.0 100.128.0.0 223.255.255.254 2a00::1 ::ffff:1.0.0.1 64:ff9b::100:1";
        assert_eq!(allowed("example.org", public, false), [true; 10]);
    }

    #[test]
    fn a_private_address_needs_the_administrators_word() {
        let private = "10.0.0.1 172.16.0.0 172.31.255.255 192.168.1.1 100.64.0.1 fd00::1 ::ffff:10.0.0.1 64:ff9b::a00:1";
        assert_eq!(allowed("example.org", private, false), [false; 8]);
        assert_eq!(allowed("example.org", private, true), [true; 8]);
    }

    #[test]
    fn no_name_leads_to_this_machine_or_its_link() {
        let never = "127.0.0.1 127.9.9.9 0.0.0.0 169.254.1.1 224.0.0.1 255.255.255.255 :: ::1 fe80::1 ff02::1 ::ffff:127.0.0.1 ::7f00:1 2002:7f00:1:: 2001::1";
        assert_eq!(allowed("example.org", never, true), [false; 14]);
    }

    #[test]
    fn localhost_leads_only_to_loopback() {
        assert_eq!(allowed("localhost", "127.0.0.1 ::1 10.0.0.1 1.0.0.1", true), [true, true, false, false]);
    }
}
