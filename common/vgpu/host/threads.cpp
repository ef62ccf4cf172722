#include "vgpu/host/threads.hpp"

#include <unistd.h>

#include <algorithm>
#include <climits>
#include <cstdio>
#include <memory>
#include <unordered_set>
#include <utility>
#include <vector>

#include "vgpu/host/accesses.hpp"
#include "vgpu/host/channels.hpp"
#include "vgpu/host/deadlock.hpp"
#include "vgpu/host/ordinary_memory.hpp"

namespace overlap::vgpu::host {

constinit thread_local Thread* current_thread = nullptr;
constinit thread_local int library_depth = 0;
Connection connection;
bool threads_take_turns = false;

namespace {

constexpr Nanoseconds kFarAhead = 5'000;
constexpr Nanoseconds kWakeLatency = 2'000;
/// Time for the other threads to make dozens of CUDA calls.
constexpr Nanoseconds kTurn = 500'000;
/// A thread that holds a lock gives way only briefly. It then gets through its critical section
/// while the lock's last holder is still giving way.
constexpr Nanoseconds kTurnUnderLock = kTurn / 20;

struct Threads {
  std::vector<Thread*> live;
  std::unordered_set<pthread_t> live_handles;
  Index created = 0;
  Nanoseconds device_time = 0;
  bool is_deadlocked = false;
  pthread_key_t exit_key{};
};

// Never destroyed, since the program's destructors still use threads and clocks.
Threads& threads() {
  static auto* const state = new Threads;
  return *state;
}

struct NewThread {
  Thread* thread = nullptr;
  std::function<void*()> body;
};

bool is_blocked(const Thread& thread) { return thread.condition || thread.address; }

Nanoseconds ready_time(const Thread& thread) {
  return is_blocked(thread) ? thread.deadline : thread.clock;
}

bool is_sooner(Nanoseconds time, Nanoseconds other) {
  return time != kNever && (other == kNever || time < other);
}

Nanoseconds next_device_event() {
  return connection.machine ? connection.machine->next_event_time() : kNever;
}

void tell_device_of_writes() {
  if (take_shared_memory_written()) connection.machine->host_wrote();
}

void advance_device(Nanoseconds time) {
  threads().device_time = std::max(threads().device_time, time);
  if (connection.machine) connection.machine->advance_to(threads().device_time);
}

Thread* earliest_thread() {
  Thread* earliest = nullptr;
  for (Thread* thread : threads().live) {
    if (thread->condition && (*thread->condition)()) {
      thread->condition = nullptr;
      thread->clock = std::max(thread->clock, threads().device_time);
    }
    if (is_sooner(ready_time(*thread), earliest ? ready_time(*earliest) : kNever)) {
      earliest = thread;
    }
  }
  return earliest;
}

/// Runs the device until a thread is due, and returns that thread.
Thread* next_to_run() {
  tell_device_of_writes();
  for (;;) {
    const Nanoseconds event = next_device_event();
    Thread* next = earliest_thread();
    if (next && is_sooner(ready_time(*next), event)) {
      next->clock = std::max(next->clock, ready_time(*next));
      advance_device(next->clock);
      return next;
    }
    if (event == kNever) {
      threads().is_deadlocked = true;
      return chain_of_waits(threads().live).front();
    }
    set_accesses_aside();
    advance_device(event);
  }
}

void await_turn(Thread& thread) {
  while (sem_wait(&thread.turn) != 0) {
  }
}

/// Each thread of the deadlock takes a last turn, to tell where it stands.
[[noreturn]] void stop_for_deadlock() {
  if (!connection.machine) stop_here(FaultKind::deadlock, "Every host thread waits for another.");
  current_thread->stuck_at = connection.sites->capture();
  const std::vector<Thread*> chain = chain_of_waits(threads().live);
  for (Thread* thread : chain) {
    if (thread->stuck_at != kNone) continue;
    sem_post(&thread->turn);
    await_turn(*current_thread);
  }
  flush_accesses();
  connection.machine->stop(deadlock_fault(chain));
  __builtin_unreachable();
}

void register_thread(Thread& thread, Nanoseconds clock) {
  thread.id = threads().created++;
  thread.clock = clock;
  threads().live.push_back(&thread);
}

Thread* make_thread() {
  auto* thread = new Thread;
  sem_init(&thread->turn, 0, 0);
  return thread;
}

/// Runs as the destructor of a pthread key, and so after the thread's thread_local objects. It sets
/// its key again until the last round of such destructors, so that it follows those of other keys.
void end_thread(void* rounds_left) {
  if (const auto rounds = reinterpret_cast<std::uintptr_t>(rounds_left); rounds > 1) {
    pthread_setspecific(threads().exit_key, reinterpret_cast<void*>(rounds - 1));
    return;
  }
  const ReplacedCall call;
  const std::unique_ptr<Thread> thread(current_thread);
  const auto* handle = reinterpret_cast<const void*>(pthread_self());
  release(handle);
  wake(handle);
  threads().live_handles.erase(pthread_self());
  std::erase(threads().live, thread.get());
  flush_accesses();
  note_thread_ended();
  Thread* next = threads().live.empty() ? nullptr : next_to_run();
  current_thread = nullptr;
  if (next) sem_post(&next->turn);
}

void become(Thread* thread) {
  current_thread = thread;
  thread->handle = pthread_self();
  pthread_setspecific(threads().exit_key, reinterpret_cast<void*>(PTHREAD_DESTRUCTOR_ITERATIONS));
}

void* run_thread(void* argument) {
  const std::unique_ptr<NewThread> start(static_cast<NewThread*>(argument));
  await_turn(*start->thread);
  become(start->thread);
  return start->body();
}

__attribute__((constructor(101))) void adopt_main_thread() {
  pthread_key_create(&threads().exit_key, end_thread);
  Thread* thread = make_thread();
  register_thread(*thread, 0);
  threads().live_handles.insert(pthread_self());
  become(thread);
}

}  // namespace

ReplacedCall::ReplacedCall() {
  if (in_program()) current_thread->clock += take_access_time();
  ++library_depth;
}

void stop_here(FaultKind kind, std::string message) {
  if (!connection.machine) {
    std::fprintf(stderr, "%s\n", message.c_str());
    _exit(1);
  }
  flush_accesses();
  connection.machine->stop({kind, std::move(message), now(), {connection.sites->capture()}});
  __builtin_unreachable();
}

int start_thread(ThreadStart start) {
  Thread* thread = make_thread();
  auto* argument = new NewThread{thread, std::move(start.body)};
  pthread_t handle{};
  if (const int error = pthread_create(&handle, start.attributes, run_thread, argument)) {
    delete argument;
    delete thread;
    return error;
  }
  if (start.handle) {
    *start.handle = handle;
  } else {
    pthread_detach(handle);
  }
  register_thread(*thread, start.time);
  threads().live_handles.insert(handle);
  start.before(thread->id);
  return 0;
}

bool has_ended(pthread_t handle) { return !threads().live_handles.contains(handle); }

const std::vector<Thread*>& live_threads() { return threads().live; }

Nanoseconds device_time() { return threads().device_time; }

Nanoseconds next_activity() {
  tell_device_of_writes();
  Nanoseconds next = next_device_event();
  earliest_thread();
  for (const Thread* thread : threads().live) {
    if (thread == current_thread || (thread->is_polling && !is_blocked(*thread))) continue;
    if (is_sooner(ready_time(*thread), next)) next = ready_time(*thread);
  }
  return next;
}

void wake_pollers() {
  for (Thread* thread : threads().live) thread->is_polling = false;
}

void catch_up() {
  Thread& self = *current_thread;
  if (Thread* next = next_to_run(); next != &self) {
    set_accesses_aside();
    sem_post(&next->turn);
    await_turn(self);
  }
  if (threads().is_deadlocked) stop_for_deadlock();
  self.caught_up_at = self.clock;
}

void catch_up_if_far_ahead() {
  if (current_thread->clock - current_thread->caught_up_at > kFarAhead) catch_up();
}

void pause_for_others() {
  if (!in_program()) return;
  const ReplacedCall call;
  current_thread->clock += current_thread->locks.empty() ? kTurn : kTurnUnderLock;
  catch_up();
}

bool wait_on(const void* address, Nanoseconds deadline) {
  Thread& self = *current_thread;
  self.address = address;
  self.deadline = deadline == kNever ? kNever : std::max(deadline, self.clock);
  catch_up();
  self.deadline = kNever;
  return std::exchange(self.address, nullptr) == nullptr;
}

int wake(const void* address, int most) {
  int woken = 0;
  for (Thread* thread : threads().live) {
    if (thread->address != address || woken == most) continue;
    thread->address = nullptr;
    thread->clock = std::max(thread->clock, now() + kWakeLatency);
    ++woken;
  }
  return woken;
}

}  // namespace overlap::vgpu::host
