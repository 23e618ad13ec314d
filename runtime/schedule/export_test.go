package schedule

// ByCalendarWithClock is ByCalendar with a wall clock that a test can set.
var ByCalendarWithClock = (*Scheduler).byCalendar
