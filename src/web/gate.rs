//! What every request passes: the checks on where it comes from and who makes it, and the wording of failures.

use std::net::IpAddr;
use std::sync::Arc;

use axum::extract::{Request, State};
use axum::middleware::Next;
use axum::response::{IntoResponse, Redirect, Response};
use axum_extra::extract::cookie::{Cookie, CookieJar, SameSite};
use http::header::{AUTHORIZATION, HOST, ORIGIN, WWW_AUTHENTICATE};
use http::uri::{Authority, Uri};
use http::{HeaderMap, HeaderName, HeaderValue, StatusCode};

use super::extract::form;
use super::proxy::PROXY;
use super::server::Server;
use super::session::Session;
use super::{pages, rest};
use crate::client::{Cause, Failure, Result};

const TOKEN_COOKIE: &str = "kyarn-token";
const SCHEME: &str = "x-forwarded-proto";
/// The paths that hold nothing of the cluster, and so need no token.
const PUBLIC: [&str; 5] = [
    "/healthz",
    "/login",
    "/logout",
    "/assets/kyarn.css",
    "/assets/kyarn.js",
];
const HEADERS: [(&str, &str); 4] = [
    (
        "content-security-policy",
        "default-src 'none'; style-src 'self'; script-src 'self'; connect-src 'self'; img-src data:; \
         form-action 'self'; frame-ancestors 'none'; base-uri 'none'",
    ),
    ("x-content-type-options", "nosniff"),
    ("referrer-policy", "same-origin"),
    ("cache-control", "no-store"),
];

/// A handler does not know whether its failure is for a page or a program, so [`admit`] words it.
impl IntoResponse for Failure {
    fn into_response(self) -> Response {
        axum::Extension(self).into_response()
    }
}

pub async fn admit(
    State(server): State<Arc<Server>>,
    mut request: Request,
    next: Next,
) -> Response {
    // A master tells its paths apart by it.
    if !request.uri().path().starts_with(PROXY) {
        drop_trailing_slash(request.uri_mut());
    }
    let (is_rest, back) = (
        request.uri().path().starts_with("/ws/"),
        request.uri().to_string(),
    );
    if server.has_tls {
        // Handlers then need not know whether the server or a proxy before it has ended TLS.
        (request.headers_mut()).insert(SCHEME, HeaderValue::from_static("https"));
    }
    let wants_xml = is_rest && rest::forms::prefers_xml(request.headers());
    let has_cookie = CookieJar::from_headers(request.headers())
        .get(TOKEN_COOKIE)
        .is_some();
    let checked = check(&server, &mut request).await;
    let session = request.extensions().get::<Arc<Session>>().cloned();
    let mut response = match checked {
        Ok(()) => next.run(request).await,
        Err(failure) => failure.into_response(),
    };
    if let Some(failure) = response.extensions_mut().remove::<Failure>() {
        response = match failure.cause {
            _ if is_rest => rest::failure(&failure).into_response(),
            Cause::Unauthenticated if server.needs_token => {
                let asked = response.extensions_mut().remove::<Back>();
                // Somebody who has just come has done nothing wrong.
                let why = (has_cookie || asked.is_some()).then_some(&failure);
                pages::login(why, &asked.map_or(back, |it| it.back)).into_response()
            }
            _ => pages::failure(&failure, session.as_deref()).into_response(),
        };
        *response.status_mut() = status(failure.cause);
        if failure.cause == Cause::Unauthenticated {
            response
                .headers_mut()
                .insert(WWW_AUTHENTICATE, HeaderValue::from_static("Bearer"));
        }
    }
    if wants_xml {
        response = rest::forms::in_xml(response).await;
    }
    for (name, value) in HEADERS {
        // The proxy sets a policy of its own.
        (response.headers_mut().entry(name)).or_insert(HeaderValue::from_static(value));
    }
    response
}

fn status(cause: Cause) -> StatusCode {
    match cause {
        Cause::Refused => StatusCode::BAD_REQUEST,
        Cause::Unauthenticated => StatusCode::UNAUTHORIZED,
        Cause::Forbidden => StatusCode::FORBIDDEN,
        Cause::NotFound => StatusCode::NOT_FOUND,
        Cause::Unreachable | Cause::NotInstalled | Cause::Unanswered => {
            StatusCode::SERVICE_UNAVAILABLE
        }
    }
}

fn drop_trailing_slash(uri: &mut Uri) {
    let Some(path) = uri.path().strip_suffix('/').filter(|path| !path.is_empty()) else {
        return;
    };
    if let Ok(trimmed) = format!(
        "{path}{}",
        uri.query()
            .map(|query| format!("?{query}"))
            .unwrap_or_default()
    )
    .parse()
    {
        *uri = trimmed;
    }
}

async fn check(server: &Server, request: &mut Request) -> Result<()> {
    let headers = request.headers();
    let host = header(headers, HOST).unwrap_or_default();
    // Without tokens, any site that the user visits could reach this server by pointing its own name at loopback.
    if !server.needs_token && !is_loopback(host) {
        return Err(Failure::new(
            Cause::Forbidden,
            "this server answers only to localhost or a loopback address",
        ));
    }
    let origin = headers
        .get(ORIGIN)
        .map(|origin| origin.to_str().unwrap_or_default());
    if origin.is_some_and(|origin| {
        origin
            .split_once("://")
            .is_none_or(|(_, site)| !site.eq_ignore_ascii_case(host))
    }) {
        return Err(Failure::new(
            Cause::Forbidden,
            "this server does not answer requests made by other sites",
        ));
    }
    if PUBLIC.contains(&request.uri().path()) {
        return Ok(());
    }
    let missing = || {
        Failure::new(
            Cause::Unauthenticated,
            "this server needs a Kubernetes bearer token",
        )
    };
    let token = server
        .needs_token
        .then(|| token(headers).ok_or_else(missing))
        .transpose()?;
    let session = server.sessions.open(token).await?;
    request.extensions_mut().insert(session);
    Ok(())
}

fn header(headers: &HeaderMap, name: HeaderName) -> Option<&str> {
    headers.get(name)?.to_str().ok()
}

fn is_loopback(host: &str) -> bool {
    host.parse::<Authority>().is_ok_and(|authority| {
        let name = authority.host();
        name.eq_ignore_ascii_case("localhost")
            || name
                .trim_matches(['[', ']'])
                .parse::<IpAddr>()
                .is_ok_and(|address| address.is_loopback())
    })
}

fn token(headers: &HeaderMap) -> Option<String> {
    let bearer = header(headers, AUTHORIZATION).and_then(|value| value.split_once(' '));
    let bearer = bearer
        .filter(|(scheme, _)| scheme.eq_ignore_ascii_case("Bearer"))
        .map(|(_, token)| token.trim().to_owned());
    let remembered = || {
        Some(
            CookieJar::from_headers(headers)
                .get(TOKEN_COOKIE)?
                .value()
                .to_owned(),
        )
    };
    bearer.or_else(remembered).filter(|token| is_token(token))
}

fn is_token(text: &str) -> bool {
    !text.is_empty()
        && text
            .bytes()
            .all(|byte| byte.is_ascii_graphic() && byte != b';')
}

#[derive(serde::Deserialize)]
struct Login {
    token: String,
    #[serde(default)]
    back: String,
}

/// The page that was asked for before the login.
#[derive(Clone, serde::Deserialize)]
struct Back {
    #[serde(default)]
    back: String,
}

pub async fn ask_for_token(State(server): State<Arc<Server>>, uri: Uri) -> Result<Response> {
    let Back { back } = form(uri.query())?;
    Ok(match server.needs_token {
        true => pages::login(None, &back).into_response(),
        false => Redirect::to(pages::HOME).into_response(),
    })
}

/// A browser cannot add a header to a link, so it keeps the token in a cookie.
pub async fn log_in(
    State(server): State<Arc<Server>>,
    headers: HeaderMap,
    body: String,
) -> Result<Response> {
    let Login { token, back } = form(Some(&body))?;
    let token = token.trim();
    let opened = match is_token(token) {
        true => server.sessions.open(Some(token.into())).await,
        false => Err(Failure::new(Cause::Unauthenticated, "that is not a token")),
    };
    if let Err(failure) = opened {
        return Ok((axum::Extension(Back { back }), failure).into_response());
    }
    let mut cookie = token_cookie(token);
    cookie.set_secure(
        server.has_tls
            || header(&headers, ORIGIN).is_some_and(|origin| origin.starts_with("https:")),
    );
    let is_own_page = ["/cluster", PROXY].iter().any(|it| back.starts_with(it))
        && back.bytes().all(|byte| byte.is_ascii_graphic());
    let onward = Redirect::to(if is_own_page { &back } else { pages::HOME });
    Ok((CookieJar::new().add(cookie), onward).into_response())
}

pub async fn log_out() -> impl IntoResponse {
    let mut cookie = token_cookie("");
    cookie.make_removal();
    (CookieJar::new().add(cookie), Redirect::to(pages::HOME))
}

fn token_cookie(token: &str) -> Cookie<'static> {
    Cookie::build((TOKEN_COOKIE, token.to_owned()))
        .path("/")
        .http_only(true)
        .same_site(SameSite::Strict)
        .build()
}
