//! A name server over TCP that knows only addresses, as RFC 1035 lays out its messages.

use std::io::{self, Read, Write};
use std::net::{Ipv4Addr, TcpStream};

const HEADER_BYTES: usize = 12;
const TYPE_A: [u8; 2] = [0, 1];
/// A reply with authority and recursion, and then its code.
const FOUND: [u8; 2] = [0x85, 0x80];
const NO_SUCH_NAME: [u8; 2] = [0x85, 0x83];
/// Points to the question's name. Type A, class IN, a minute to live, and four bytes to follow.
const RECORD: [u8; 12] = [0xc0, 12, 0, 1, 0, 1, 0, 0, 0, 60, 0, 4];

pub fn serve(mut tool: &TcpStream, look_up: impl Fn(&str) -> Option<Ipv4Addr>) -> io::Result<()> {
    loop {
        let mut length = [0; 2];
        tool.read_exact(&mut length)?;
        let mut query = vec![0; u16::from_be_bytes(length).into()];
        tool.read_exact(&mut query)?;
        let reply = reply(&query, &look_up).ok_or(io::ErrorKind::InvalidData)?;
        tool.write_all(&[&(reply.len() as u16).to_be_bytes(), &reply[..]].concat())?;
    }
}

fn reply(query: &[u8], look_up: impl Fn(&str) -> Option<Ipv4Addr>) -> Option<Vec<u8>> {
    let (mut labels, mut at) = (Vec::new(), HEADER_BYTES);
    while let length @ 1.. = usize::from(*query.get(at)?) {
        labels.push(str::from_utf8(query.get(at + 1..=at + length)?).ok()?);
        at += 1 + length;
    }
    let (question, kind) = (query.get(HEADER_BYTES..at + 5)?, query.get(at + 1..at + 3)?);
    // Programs ask for the names of addresses in passing, which is no attempt to connect.
    let address = if labels.last() == Some(&"arpa") { None } else { look_up(&labels.join(".")) };
    let answer = address.filter(|_| kind == TYPE_A).map(|it| [&RECORD[..], &it.octets()].concat());
    let flags = if address.is_some() { FOUND } else { NO_SUCH_NAME };
    let counts = [0, 1, 0, answer.is_some().into(), 0, 0, 0, 0];
    Some([&query[..2], &flags, &counts, question, &answer.unwrap_or_default()].concat())
}
