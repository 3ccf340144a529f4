// Carries offers through the key-value store, as `ok:VALUE` or `error:RANK:ERRNO:CALL`.
#include "shmcheck/impl/bootstrap/exchange.hpp"

#include <cerrno>

#include "shmcheck/impl/base/parse.hpp"

namespace shmcheck {
namespace {

Session::Value encode(const Result<Session::Value>& offer, int own_rank) {
  if (offer) return Session::Value::of("ok:", *offer);
  // A peer's error is passed on with that peer's rank, so that all blame the rank where it began.
  const Error& error = offer.error();
  auto text = Session::Value::of("error:", error.rank.value_or(own_rank), ':', error.code, ':');
  for (const char letter : error.call.view()) text.append(letter == ' ' ? '_' : letter);
  return text;
}

}  // namespace

Session::Key Exchange::key_of(int rank) const { return Session::Key::of("shmcheck-", serial_, '-', rank); }

Result<Exchange> Exchange::run(const Session& session, const Result<Session::Value>& offer) {
  // Once the job's barrier has failed, nobody waits for this rank.
  if (!offer && offer.error().code == ECONNABORTED && !offer.error().rank) return offer.error();
  static unsigned exchanges = 0;  // A key may be put only once.
  const Exchange exchange(session, exchanges++);
  // A restarted rank must not replace an offer of its predecessor's that a slow peer has yet to read.
  if (exchange.serial_ == 0 && session.get(exchange.key_of(session.rank())))
    return make_error("start", "node", ECONNABORTED, "this rank has run before");
  const Result<void> published = session.put(exchange.key_of(session.rank()), encode(offer, session.rank()));
  const Result<void> met = job_barrier();
  // After a death, this rank's own error may only be that a faster survivor has given up and left.
  if (!met) return met.error();
  if (!offer) return offer.error();
  if (!published) return published.error();
  return exchange;
}

Result<Session::Value> Exchange::from(int rank) const {
  const Result<Session::Value> text = session_->get(key_of(rank));
  if (!text) return text.error();
  std::string_view rest = text->view();
  if (take_field(rest, ':') == "ok") return Session::Value::of(rest);
  const int blamed = parse_number<int>(take_field(rest, ':')).value_or(rank);
  const int code = parse_number<int>(take_field(rest, ':')).value_or(EPROTO);
  return make_rank_error(rest, blamed, code, "it could not start");
}

}  // namespace shmcheck
