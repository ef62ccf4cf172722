// A flush is not safe in a signal handler, so a thread does it while the handler waits.
#include "record/flusher.hpp"

#include <poll.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>
#include <system_error>
#include <thread>

namespace overlap::record {
namespace {

constexpr int kPeriodMs = 250;
/// The signal may have struck a thread that holds a lock which the flush needs.
constexpr int kSignalPatienceMs = 800;
constexpr int kForever = -1;

pid_t flushing_process = 0;
int ending_event = -1;
int flushed_event = -1;

bool await(int event, int milliseconds) {
  pollfd request{.fd = event, .events = POLLIN};
  int ready = 0;
  while ((ready = poll(&request, 1, milliseconds)) < 0 && errno == EINTR) continue;
  return ready > 0;
}

void flush_for_the_last_time(int patience_ms) {
  if (getpid() != flushing_process) return;  // A forked child has no flushing thread.
  eventfd_write(ending_event, 1);
  await(flushed_event, patience_ms);
}

void on_fatal_signal(int number) {
  flush_for_the_last_time(kSignalPatienceMs);
  std::signal(number, SIG_DFL);
  std::raise(number);
}

void catch_unless_handled(int number) {
  struct sigaction action {};
  sigaction(number, nullptr, &action);
  if (action.sa_handler != SIG_DFL) return;
  action.sa_handler = on_fatal_signal;
  sigaction(number, &action, nullptr);
}

void flush_until_the_end(void (*flush)(bool ending)) {
  sigset_t all;
  sigfillset(&all);
  pthread_sigmask(SIG_BLOCK, &all, nullptr);
  while (!await(ending_event, kPeriodMs)) flush(false);
  flush(true);
  eventfd_write(flushed_event, 1);
}

}  // namespace

void keep_flushing(void (*flush)(bool ending)) {
  flushing_process = getpid();
  ending_event = eventfd(0, EFD_CLOEXEC);
  flushed_event = eventfd(0, EFD_CLOEXEC);
  if (ending_event < 0 || flushed_event < 0) {
    throw std::system_error(errno, std::generic_category(), "cannot start the recorder's thread");
  }
  std::thread(flush_until_the_end, flush).detach();
  std::atexit([] { flush_for_the_last_time(kForever); });
  for (const int number :
       {SIGTERM, SIGINT, SIGHUP, SIGPIPE, SIGALRM, SIGABRT, SIGSEGV, SIGBUS, SIGFPE, SIGILL}) {
    catch_unless_handled(number);
  }
}

}  // namespace overlap::record
