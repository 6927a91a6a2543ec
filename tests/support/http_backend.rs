//! A stand-in for a state server, on loopback: the protocol of Terraform's `http` backend.

use std::collections::HashMap;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex};

const REFUSING: &str = "refusing";
const HISTORY: &str = " history";

type Stored = Arc<Mutex<HashMap<String, Vec<u8>>>>;

pub struct HttpBackend {
    pub url: String,
    stored: Stored,
}

impl HttpBackend {
    pub fn start() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let backend = Self {
            url: format!("http://{}", listener.local_addr().unwrap()),
            stored: Stored::default(),
        };
        let stored = backend.stored.clone();
        std::thread::spawn(move || {
            listener.incoming().flatten().for_each(|stream| _ = serve(stream, &stored))
        });
        backend
    }

    /// With `None`, the state is lost.
    pub fn set(&self, path: &str, contents: Option<&str>) {
        let mut stored = self.stored.lock().unwrap();
        stored.remove(path);
        stored.extend(contents.map(|it| (path.to_owned(), it.into())));
    }

    /// As when a login has expired.
    pub fn refuse_writes(&self, refuses: bool) {
        self.set(REFUSING, refuses.then_some(""));
    }

    /// Every state that was ever written there, one after another.
    pub fn history(&self, path: &str) -> String {
        self.state(&format!("{path}{HISTORY}")).unwrap_or_default()
    }

    pub fn state(&self, path: &str) -> Option<String> {
        self.stored
            .lock()
            .unwrap()
            .get(path)
            .map(|bytes| String::from_utf8_lossy(bytes).into_owned())
    }
}

fn serve(mut stream: TcpStream, stored: &Stored) -> std::io::Result<()> {
    let mut reader = BufReader::new(&stream);
    let head: Vec<_> =
        (&mut reader).lines().map_while(Result::ok).take_while(|line| !line.is_empty()).collect();
    let length = head.iter().find_map(|line| line.strip_prefix("Content-Length: ")?.parse().ok());
    let mut body = vec![0; length.unwrap_or(0)];
    reader.read_exact(&mut body)?;

    let mut words = head.first().into_iter().flat_map(|line| line.split([' ', '?']));
    let (method, path) =
        (words.next().unwrap_or_default(), words.next().unwrap_or_default().to_owned());
    let mut stored = stored.lock().unwrap();
    let (status, reply) = match (method, stored.get(&path).cloned()) {
        ("GET", Some(state)) => (200, state),
        ("GET", None) => (404, Vec::new()),
        ("LOCK", Some(holder)) => (423, holder),
        ("UNLOCK" | "DELETE", _) => {
            (200, stored.remove(&path).map(|_| Vec::new()).unwrap_or_default())
        }
        _ if stored.contains_key(REFUSING) => (403, Vec::new()),
        _ => {
            stored.entry(format!("{path}{HISTORY}")).or_default().extend(&body);
            (200, stored.insert(path, body).map(|_| Vec::new()).unwrap_or_default())
        }
    };
    write!(
        stream,
        "HTTP/1.1 {status} -\r\nContent-Length: {}\r\nConnection: close\r\n\r\n",
        reply.len()
    )?;
    stream.write_all(&reply)
}
