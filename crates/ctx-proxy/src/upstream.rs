//! The servers that the proxy talks to, and which of them gets a request.

use std::collections::BTreeMap;
use std::fmt;
use std::net::IpAddr;
use std::str::FromStr;

use axum::http::uri::{Authority, Scheme};
use axum::http::{HeaderMap, Uri};

use crate::error::Error;
use crate::failure::Failure;

/// The first segments of the proxy's own paths.
const RESERVED_NAMES: [&str; 4] = ["v1", "healthz", "metrics", "dashboard"];

/// An `http` or `https` URL, with an optional path that is put ahead of each request's.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Upstream {
    scheme: Scheme,
    authority: Authority,
    prefix: String,
}

impl FromStr for Upstream {
    type Err = Error;

    fn from_str(url: &str) -> Result<Self, Error> {
        let parse = || {
            let uri: Uri = url.parse().ok()?;
            let scheme =
                uri.scheme().filter(|s| [Scheme::HTTP, Scheme::HTTPS].contains(s))?.clone();
            let authority = uri.authority()?.clone();
            // This fails for a user name and for a port that is not a number.
            let is_plain = authority.as_str() == authority.host()
                || (authority.port().is_some() && !authority.as_str().contains('@'));
            let prefix = uri.path().trim_end_matches('/').to_owned();
            (is_plain && !authority.host().is_empty() && !url.contains(['?', '#']))
                .then_some(Self { scheme, authority, prefix })
        };
        parse().ok_or(Error::BadUpstream)
    }
}

impl fmt::Display for Upstream {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}://{}{}", self.scheme, self.authority, self.prefix)
    }
}

impl Upstream {
    /// The host, as the URL spells it.
    pub fn host(&self) -> &str {
        self.authority.host()
    }

    /// The path that is put ahead of each request's, without a closing slash.
    pub fn path(&self) -> &str {
        &self.prefix
    }

    pub(crate) fn is_https(&self) -> bool {
        self.scheme == Scheme::HTTPS
    }

    fn target(&self, path: &str) -> Option<Uri> {
        // People give `/v1` both here and in the client's base URL.
        let prefix = if below(path, &self.prefix).is_some() { "" } else { &self.prefix };
        let target = Uri::builder().scheme(self.scheme.clone()).authority(self.authority.clone());
        target.path_and_query(format!("{prefix}{path}")).build().ok()
    }
}

/// What follows `prefix` in a path that lies under it.
fn below<'a>(path: &'a str, prefix: &str) -> Option<&'a str> {
    path.strip_prefix(prefix).filter(|rest| rest.starts_with('/'))
}

pub(crate) fn is_loopback(host: &str) -> bool {
    let address = host.trim_matches(['[', ']']).parse::<IpAddr>();
    address.is_ok_and(|address| address.to_canonical().is_loopback())
        || host.eq_ignore_ascii_case("localhost")
}

/// Upstreams by name. A request for `/NAME/path` goes to the one of that name, as `/path`, and any
/// other request to the one without a name.
#[derive(Clone, Debug, Default)]
pub struct Upstreams {
    by_name: BTreeMap<Option<String>, Upstream>,
    diversions: Vec<Diversion>,
}

#[derive(Clone, Debug)]
struct Diversion {
    name: String,
    header: &'static str,
    to: Upstream,
}

/// One `[NAME=]URL`.
impl FromStr for Upstreams {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let mut upstreams = Self::default();
        upstreams.add_text(text)?;
        Ok(upstreams)
    }
}

impl Upstreams {
    /// Adds one.
    pub fn add(&mut self, name: Option<&str>, upstream: Upstream) -> Result<(), Error> {
        let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || b"-_".contains(&byte);
        let is_bad = |name: &str| {
            name.is_empty() || !name.bytes().all(is_plain) || RESERVED_NAMES.contains(&name)
        };
        if name.is_some_and(is_bad) {
            return Err(Error::BadName);
        }
        self.by_name.insert(name.map(Into::into), upstream).map_or(Ok(()), |_| Err(Error::SameName))
    }

    /// Adds one given as `[NAME=]URL`.
    pub fn add_text(&mut self, text: &str) -> Result<(), Error> {
        match text.split_once('=').filter(|(name, _)| !name.contains("://")) {
            Some((name, url)) => self.add(Some(name), url.parse()?),
            None => self.add(None, text.parse()?),
        }
    }

    /// Sends those requests for `name` that carry `header` elsewhere. It serves clients whose
    /// server depends on how the user has logged in.
    pub fn divert(&mut self, name: &str, header: &'static str, to: Upstream) {
        self.diversions.push(Diversion { name: name.into(), header, to });
    }

    /// The one of this name.
    pub fn get(&self, name: Option<&str>) -> Option<&Upstream> {
        self.by_name.get(&name.map(Into::into))
    }

    /// Each, with its name.
    pub fn iter(&self) -> impl Iterator<Item = (Option<&str>, &Upstream)> {
        self.by_name.iter().map(|(name, upstream)| (name.as_deref(), upstream))
    }

    pub(crate) fn need_tls(&self) -> bool {
        self.by_name.values().chain(self.diversions.iter().map(|d| &d.to)).any(Upstream::is_https)
    }

    /// The name of a request's upstream, and where it goes. Only its path and query count, never a
    /// host that it names.
    pub(crate) fn target(
        &self,
        requested: &Uri,
        headers: &HeaderMap,
    ) -> Result<(Option<&str>, Uri), Failure> {
        let not_a_path = || Failure::BadRequest("the request's target must be a path");
        let path = requested.path_and_query().map(|path| path.as_str());
        let path = path.filter(|path| path.starts_with('/')).ok_or_else(not_a_path)?;
        let named = self
            .iter()
            .find_map(|(name, upstream)| Some((name, upstream, below(&path[1..], name?)?)));
        let chosen = named.or_else(|| Some((None, self.get(None)?, path)));
        let (name, upstream, path) = chosen.ok_or_else(|| {
            let paths: Vec<_> =
                self.iter().filter_map(|(n, _)| Some(format!("/{}/", n?))).collect();
            Failure::UnknownUpstream(paths.join(", "))
        })?;
        let applies = |d: &&Diversion| name == Some(&d.name) && headers.contains_key(d.header);
        let upstream = self.diversions.iter().find(applies).map_or(upstream, |d| &d.to);
        Ok((name, upstream.target(path).ok_or_else(not_a_path)?))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn target(upstreams: &Upstreams, requested: &str) -> Option<String> {
        let target = upstreams.target(&requested.parse().unwrap(), &HeaderMap::new());
        Some(target.ok()?.1.to_string())
    }

    #[test]
    fn a_request_chooses_only_the_path() {
        for (upstream, requested, expected) in [
            ("https://a.test/", "/v1/x?k=%20", Some("https://a.test/v1/x?k=%20")),
            ("https://a.test", "http://b.test/x", Some("https://a.test/x")),
            ("https://a.test", "//b.test/x", Some("https://a.test//b.test/x")),
            ("http://a.test:81/v1", "/v1/x", Some("http://a.test:81/v1/x")),
            ("http://a.test:81/v1", "/v1beta/x", Some("http://a.test:81/v1/v1beta/x")),
            ("http://a.test/k=v", "/x", Some("http://a.test/k=v/x")),
            ("a=http://a.test/v1", "/a/v1/x?k", Some("http://a.test/v1/x?k")),
            ("a=http://a.test", "/ab/x", None),
            ("a=http://a.test", "/a@b.test/x", None),
            ("http://a.test", "*", None),
            ("http://a.test", "b.test:443", None),
        ] {
            assert_eq!(target(&upstream.parse().unwrap(), requested).as_deref(), expected);
        }
    }

    #[test]
    fn a_header_diverts_only_the_upstream_that_it_is_set_for() {
        let mut upstreams: Upstreams = "a=http://a.test/v1".parse().unwrap();
        upstreams.add_text("http://rest.test").unwrap();
        upstreams.divert("a", "account", "http://b.test/api".parse().unwrap());
        let headers = HeaderMap::from_iter([("account".parse().unwrap(), 7.into())]);
        let with_header =
            |path: &str| upstreams.target(&path.parse().unwrap(), &headers).unwrap().1;
        assert_eq!(with_header("/a/x"), "http://b.test/api/x");
        assert_eq!(with_header("/v1/x"), "http://rest.test/v1/x");
        assert_eq!(target(&upstreams, "/a/x").unwrap(), "http://a.test/v1/x");
    }

    #[test]
    fn unusable_urls_and_names_are_refused() {
        let urls = ["", "a.test", "ftp://a.test", "http://u:1@a.test", "http://a/?k", "http://a:x"];
        let names = ["=http://a.test", "a/b=http://a.test", "metrics=http://a.test"];
        for text in urls.into_iter().chain(names) {
            assert!(text.parse::<Upstreams>().is_err(), "{text}");
        }
        let mut upstreams: Upstreams = "http://a.test".parse().unwrap();
        assert!(upstreams.add_text("http://b.test").is_err());
    }

    #[test]
    fn loopback_is_known_in_every_spelling() {
        assert!(["127.0.0.1", "127.8.0.2", "[::1]", "LocalHost"].into_iter().all(is_loopback));
        assert!(!["127.0.0.1.test", "[2001:db8::1]", "a.test"].into_iter().any(is_loopback));
    }
}
