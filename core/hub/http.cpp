#include "hub/http.h"

#include <curl/curl.h>
#include <memory>

#include "base/error.h"
#include "base/files.h"
#include "base/text.h"

namespace posescope {
namespace {

struct Exchange {
  const Request& request;
  CURL* curl;
  Response response;
  std::exception_ptr error;

  /// Exceptions can't cross libcurl, so they wait here.
  template <class Job>
  bool guard(const Job& job) {
    try {
      job();
    } catch (...) {
      error = std::current_exception();
    }
    return !error;
  }
};

size_t on_header(char* data, size_t, size_t size, Exchange* exchange) {
  const std::string_view line(data, size);
  const size_t colon = line.find(':'), begin = line.find_first_not_of(" \t", colon + 1),
               end = line.find_last_not_of(" \t\r\n") + 1;
  if (colon != std::string_view::npos && begin < end)
    exchange->response.headers[lower_case(line.substr(0, colon))] = line.substr(begin, end - begin);
  curl_easy_getinfo(exchange->curl, CURLINFO_RESPONSE_CODE, &exchange->response.status);
  return size;
}

size_t on_body(char* data, size_t, size_t size, Exchange* exchange) {
  if (exchange->response.status / 100 != 2) return size;
  return exchange->guard([&] { exchange->request.receive(exchange->response, {data, size}); }) ? size : 0;
}

int on_tick(Exchange* exchange, curl_off_t, curl_off_t, curl_off_t, curl_off_t) {
  return exchange->guard(exchange->request.tick) ? 0 : 1;
}

std::string origin(const std::string& address) {
  const std::unique_ptr<CURLU, decltype(&curl_url_cleanup)> url(curl_url(), curl_url_cleanup);
  if (curl_url_set(url.get(), CURLUPART_URL, address.c_str(), 0) != CURLUE_OK) fail("'{}' is not a valid URL", address);
  std::string text;
  for (const CURLUPart part : {CURLUPART_SCHEME, CURLUPART_HOST, CURLUPART_PORT}) {
    char* value = nullptr;
    if (curl_url_get(url.get(), part, &value, CURLU_DEFAULT_PORT) == CURLUE_OK) text += lower_case(value) + " ";
    curl_free(value);
  }
  return text;
}

}  // namespace

Response perform(const Request& request) {
  static const CURLcode started = curl_global_init(CURL_GLOBAL_DEFAULT);
  const std::unique_ptr<CURL, decltype(&curl_easy_cleanup)> curl(curl_easy_init(), curl_easy_cleanup);
  if (started != CURLE_OK || !curl) fail("libcurl could not start");
  Exchange exchange{request, curl.get(), {}, {}};
  const auto set = [&](CURLoption option, auto value) { curl_easy_setopt(curl.get(), option, value); };
  set(CURLOPT_URL, request.url.c_str());
  set(CURLOPT_PROTOCOLS_STR, "http,https");
  set(CURLOPT_USERAGENT, "posescope");
  set(CURLOPT_NOSIGNAL, 1L);
  set(CURLOPT_CONNECTTIMEOUT, 20L);
  set(CURLOPT_LOW_SPEED_LIMIT, 1L);
  set(CURLOPT_LOW_SPEED_TIME, 120L);
  set(CURLOPT_NOBODY, request.receive ? 0L : 1L);
  // A wheel's libcurl knows only where the system that built it keeps the certificates.
  if (const std::string authorities = environment("SSL_CERT_FILE"); !authorities.empty())
    set(CURLOPT_CAINFO, authorities.c_str());
  if (request.from > 0) set(CURLOPT_RANGE, fmt::format("{}-", request.from).c_str());
  if (!request.token.empty()) {
    set(CURLOPT_HTTPAUTH, CURLAUTH_BEARER);
    set(CURLOPT_XOAUTH2_BEARER, request.token.c_str());
  }
  set(CURLOPT_HEADERFUNCTION, on_header);
  set(CURLOPT_WRITEFUNCTION, on_body);
  set(CURLOPT_XFERINFOFUNCTION, on_tick);
  set(CURLOPT_NOPROGRESS, request.tick ? 0L : 1L);
  for (const CURLoption option : {CURLOPT_HEADERDATA, CURLOPT_WRITEDATA, CURLOPT_XFERINFODATA}) set(option, &exchange);

  const CURLcode result = curl_easy_perform(curl.get());
  if (exchange.error) std::rethrow_exception(exchange.error);
  const std::string message = fmt::format("the connection failed: {}", curl_easy_strerror(result));
  for (const CURLcode unreached : {CURLE_COULDNT_RESOLVE_HOST, CURLE_COULDNT_CONNECT}) {
    if (result == unreached) throw PassingFault(message, false);
  }
  for (const CURLcode dropped : {CURLE_PARTIAL_FILE, CURLE_OPERATION_TIMEDOUT, CURLE_GOT_NOTHING, CURLE_SEND_ERROR,
                                 CURLE_RECV_ERROR, CURLE_SSL_CONNECT_ERROR, CURLE_HTTP2, CURLE_HTTP2_STREAM}) {
    if (result == dropped) throw PassingFault(message, true);
  }
  if (result != CURLE_OK) throw Error(message);
  const char* redirect = nullptr;
  curl_easy_getinfo(curl.get(), CURLINFO_REDIRECT_URL, &redirect);
  if (redirect != nullptr) exchange.response.redirect = redirect;
  return std::move(exchange.response);
}

bool same_origin(const std::string& a, const std::string& b) { return origin(a) == origin(b); }

}  // namespace posescope
