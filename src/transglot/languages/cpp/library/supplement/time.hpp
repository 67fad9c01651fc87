//: Duration__
/** A span of time, counted in whole units of so many nanoseconds. */
struct Duration {
    long long ticks, unit;
    Duration(long long ticks, long long unit) : ticks(ticks), unit(unit) {}
    long long count() const { return ticks; }
    Duration in_units(long long other) const { return Duration(ticks * unit / other, other); }
};

//: TimePoint__
struct TimePoint {
    long long nanoseconds;
    explicit TimePoint(long long nanoseconds) : nanoseconds(nanoseconds) {}
    Duration__ time_since_epoch() const { return Duration__(nanoseconds, 1); }
    Duration__ operator-(const TimePoint& other) const { return Duration__(nanoseconds - other.nanoseconds, 1); }
};
