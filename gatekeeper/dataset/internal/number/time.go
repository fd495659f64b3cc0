package number

import "time"

// AppendTime formats t in UTC as pandas does in CSV: midnight is formatted as a date.
func AppendTime(dst []byte, t time.Time) []byte {
	if t = t.UTC(); t.Unix()%86400 == 0 && t.Nanosecond() == 0 {
		return t.AppendFormat(dst, time.DateOnly)
	}
	return t.AppendFormat(dst, "2006-01-02 15:04:05.999999999")
}
