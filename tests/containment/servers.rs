//! Stand-ins on loopback: a server that notes all that reaches it, and an operator's proxy.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{Shutdown, TcpListener, TcpStream, UdpSocket};
use std::sync::{Arc, Mutex};
use std::thread;

#[derive(Clone)]
pub struct Server {
    pub port: u16,
    heard: Arc<Mutex<String>>,
}

impl Server {
    fn start(answer: impl Fn(&Self, TcpStream) -> io::Result<()> + Send + Sync + 'static) -> Self {
        let (listener, datagrams) = loop {
            let listener = TcpListener::bind("127.0.0.1:0").unwrap();
            if let Ok(datagrams) = UdpSocket::bind(listener.local_addr().unwrap()) {
                break (listener, datagrams);
            }
        };
        let server = Self { port: listener.local_addr().unwrap().port(), heard: Arc::default() };
        let (for_streams, for_datagrams) = (server.clone(), server.clone());
        thread::spawn(move || {
            thread::scope(|scope| {
                for stream in listener.incoming().flatten() {
                    scope.spawn(|| answer(&for_streams, stream));
                }
            });
        });
        thread::spawn(move || {
            let mut bytes = [0; 512];
            while let Ok(length) = datagrams.recv(&mut bytes) {
                for_datagrams.hear(&String::from_utf8_lossy(&bytes[..length]));
            }
        });
        server
    }

    /// It answers each request with this status, which may be followed by headers.
    pub fn answering(status: &str) -> Self {
        let reply = format!("HTTP/1.1 {status}\r\nContent-Length: 7\r\n\r\nserved\n");
        Self::start(move |server, mut stream| {
            server.hear("connected\n");
            server.hear_head(&mut BufReader::new(&stream));
            stream.write_all(reply.as_bytes())
        })
    }

    /// Whatever host it is asked for, it leads to this port of the machine.
    pub fn proxy_to(port: u16) -> Self {
        Self::start(move |server, stream| {
            let mut reader = BufReader::new(&stream);
            let (head, far) =
                (server.hear_head(&mut reader), TcpStream::connect(("127.0.0.1", port))?);
            match head.starts_with("CONNECT") {
                true => (&stream).write_all(b"HTTP/1.1 200 OK\r\n\r\n")?,
                false => (&far).write_all(head.as_bytes())?,
            }
            thread::scope(|scope| {
                scope.spawn(|| {
                    io::copy(&mut reader, &mut &far).and_then(|_| far.shutdown(Shutdown::Write))
                });
                io::copy(&mut Read::by_ref(&mut &far), &mut &stream)?;
                stream.shutdown(Shutdown::Both)
            })
        })
    }

    fn hear_head(&self, reader: &mut impl BufRead) -> String {
        let mut head = String::new();
        while !head.ends_with("\r\n\r\n") && reader.read_line(&mut head).is_ok_and(|it| it > 0) {}
        self.hear(&head);
        head
    }

    fn hear(&self, text: &str) {
        self.heard.lock().unwrap().push_str(text);
    }

    pub fn heard(&self) -> String {
        self.heard.lock().unwrap().clone()
    }

    pub fn address(&self) -> String {
        format!("127.0.0.1:{}", self.port)
    }
}
