//! An HTTP proxy that takes one request on each connection: a tunnel, or plain HTTP.
//!
//! No more than that request is passed on, since the operator's proxy would take a second one to any host.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::TcpStream;

use httparse::{EMPTY_HEADER, Request};

use super::gateway::relay;
use super::{Gateway, HostPattern};

const LONGEST_HEAD: u64 = 256 << 10;
const MOST_HEADERS: usize = 200;
/// These are for the next hop alone, or are written anew.
const DROPPED: [&str; 7] = [
    "host",
    "connection",
    "keep-alive",
    "proxy-connection",
    "proxy-authorization",
    "content-length",
    "transfer-encoding",
];

pub fn serve(mut tool: &TcpStream, gateway: &Gateway) -> io::Result<()> {
    forward(tool, gateway).or_else(|error| {
        let is_refused = error.kind() == io::ErrorKind::PermissionDenied;
        let status = if is_refused { "403 Forbidden" } else { "502 Bad Gateway" };
        let (body, close) = (format!("cofferdam: {error}\n"), "Connection: close");
        tool.write_all(
            format!("HTTP/1.1 {status}\r\n{close}\r\nContent-Length: {}\r\n\r\n{body}", body.len())
                .as_bytes(),
        )
    })
}

fn forward(mut tool: &TcpStream, gateway: &Gateway) -> io::Result<()> {
    let (mut reader, mut head) = (BufReader::new(tool), Vec::new());
    let mut limited = reader.by_ref().take(LONGEST_HEAD);
    while !head.ends_with(b"\r\n\r\n") && limited.read_until(b'\n', &mut head)? > 0 {}
    let mut headers = [EMPTY_HEADER; MOST_HEADERS];
    let mut request = Request::new(&mut headers);
    request.parse(&head).map_err(io::Error::other)?;
    let (method, target) = request.method.zip(request.path).ok_or(io::ErrorKind::InvalidData)?;
    let destination = |authority: &str| {
        let written = HostPattern::try_from(authority.to_owned()).map_err(io::Error::other)?;
        gateway.destination(&written.host, written.port.unwrap_or(80))
    };

    if method == "CONNECT" {
        let host = gateway.tunnel(&destination(target)?)?;
        tool.write_all(b"HTTP/1.1 200 OK\r\n\r\n")?;
        _ = relay(tool, &host, |mut host| io::copy(&mut reader, &mut host).map(drop));
        return Ok(());
    }
    let url = target.strip_prefix("http://").ok_or(io::ErrorKind::InvalidData)?;
    let (authority, path) = url.find('/').map_or((url, "/"), |at| url.split_at(at));
    let (to, body) = (destination(authority)?, Body::of(&request)?);
    let (mut host, login) = gateway.connect_for_http(&to)?;
    let origin = if login.is_some() { format!("http://{to}") } else { String::new() };
    let (login, framing) = (login.unwrap_or_default(), body.header());
    let mut head = format!("{method} {origin}{path} HTTP/1.1\r\nHost: {authority}\r\nConnection: close\r\n{login}{framing}").into_bytes();
    for header in request.headers.iter().filter(|it| !DROPPED.contains(&&*it.name.to_lowercase())) {
        head.extend([header.name.as_bytes(), b": ", header.value, b"\r\n"].concat());
    }
    host.write_all(&[&head[..], b"\r\n"].concat())?;
    _ = relay(tool, &host, |host| {
        body.copy(&mut reader, host)?;
        // Some servers give up on a client that has stopped sending.
        io::copy(&mut reader, &mut io::sink()).map(drop)
    });
    Ok(())
}

enum Body {
    Absent,
    Sized(u64),
    Chunked,
}

impl Body {
    fn of(request: &Request) -> io::Result<Self> {
        let header = |name| request.headers.iter().find(|it| it.name.eq_ignore_ascii_case(name));
        Ok(match (header("transfer-encoding"), header("content-length")) {
            (Some(_), _) => Self::Chunked,
            (_, Some(it)) => {
                Self::Sized(String::from_utf8_lossy(it.value).parse().map_err(io::Error::other)?)
            }
            _ => Self::Absent,
        })
    }

    fn header(&self) -> String {
        match self {
            Self::Absent => String::new(),
            Self::Sized(length) => format!("Content-Length: {length}\r\n"),
            Self::Chunked => "Transfer-Encoding: chunked\r\n".to_owned(),
        }
    }

    fn copy(&self, from: &mut impl BufRead, mut to: &TcpStream) -> io::Result<()> {
        match self {
            Self::Absent => Ok(()),
            Self::Sized(length) => io::copy(&mut from.take(*length), &mut to).map(drop),
            Self::Chunked => loop {
                let mut line = String::new();
                from.take(LONGEST_HEAD).read_line(&mut line)?;
                let size = line.split([';', '\r']).next().unwrap_or_default();
                let size = u64::from_str_radix(size, 16).map_err(io::Error::other)?;
                write!(to, "{size:x}\r\n")?;
                io::copy(&mut from.take(size), &mut to)?;
                to.write_all(b"\r\n")?;
                if size == 0 {
                    return Ok(());
                }
                from.read_exact(&mut [0; 2])?;
            },
        }
    }
}
