//! The proxy variables, read as curl reads them.

use ureq::Proxy;

use crate::diagnostic::{Code, Error, Result};
use crate::system::Environment;

/// A proxy, and the variable that names it.
pub struct Named {
    pub variable: String,
    pub proxy: Proxy,
}

/// A variable's name and value. Its lower-case spelling wins.
fn lookup(environment: &Environment, name: &str) -> Option<(String, String)> {
    [name.to_owned(), name.to_uppercase()].into_iter().find_map(|name| {
        let value = environment.get(&name)?.to_string_lossy().trim().to_owned();
        Some((name, value))
    })
}

pub fn for_scheme(environment: &Environment, scheme: &str) -> Result<Option<Named>> {
    let named = lookup(environment, &format!("{scheme}_proxy"));
    let Some((variable, address)) = named.or_else(|| lookup(environment, "all_proxy")) else {
        return Ok(None);
    };
    let exceptions = lookup(environment, "no_proxy").unwrap_or_default().1;
    let proxy = Proxy::new(&address).and_then(|proxy| with_exceptions(&proxy, &exceptions));
    // The value is not shown, since it may hold a password.
    let problem = format!("{variable} is not the address of a proxy");
    let help = "write it as http://HOST:PORT or http://USER:PASSWORD@HOST:PORT, or unset it";
    Ok(Some(Named { variable, proxy: proxy.map_err(|_| Error::new(Code::Usage, problem, help))? }))
}

/// ureq takes exceptions only from the real environment or through its builder.
fn with_exceptions(proxy: &Proxy, exceptions: &str) -> Result<Proxy, ureq::Error> {
    let mut builder = Proxy::builder(proxy.protocol()).host(proxy.host()).port(proxy.port());
    if let Some(username) = proxy.username() {
        builder = builder.username(username);
    }
    if let Some(password) = proxy.password() {
        builder = builder.password(password);
    }
    for host in exceptions.split([',', ' ']).filter(|host| !host.is_empty()) {
        // A name stands for itself and for all below it.
        let host = host.trim_start_matches("*.").trim_start_matches('.');
        builder = builder.no_proxy(host).no_proxy(&format!(".{host}"));
    }
    builder.build()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn proxy(variables: &[(&str, &str)]) -> Option<Proxy> {
        let variables = variables.iter().map(|(name, value)| (name.into(), value.into()));
        let environment = Environment::new(variables.collect(), ".".into());
        for_scheme(&environment, "https").unwrap().map(|named| named.proxy)
    }

    #[test]
    fn the_variable_of_the_scheme_comes_before_all_proxy() {
        let port = |variables| proxy(variables).map(|proxy| proxy.port());
        assert_eq!(port(&[("ALL_PROXY", "p:1"), ("HTTPS_PROXY", "p:2")]), Some(2));
        assert_eq!(port(&[("ALL_PROXY", "p:1"), ("http_proxy", "p:3")]), Some(1));
        assert_eq!(port(&[("http_proxy", "p:3")]), None);
    }

    #[test]
    fn an_exception_covers_its_subdomains_and_no_lookalike() {
        let proxy = proxy(&[("https_proxy", "p:1"), ("NO_PROXY", "a.test, .b.test")]).unwrap();
        let is_direct = |host| proxy.is_no_proxy(&format!("https://{host}/").parse().unwrap());
        assert_eq!(
            ["a.test", "x.a.test", "b.test", "x.b.test", "xa.test"].map(is_direct),
            [true, true, true, true, false]
        );
    }
}
