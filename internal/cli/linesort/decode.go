package linesort

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"unicode/utf16"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

var errEncoding = errors.New("the file starts like UTF-16 but is not valid UTF-16 here (convert it to UTF-8)")

// decode returns the text in raw: without a byte order mark, and as UTF-8 if the mark is that of UTF-16.
// It also reports whether that is raw byte for byte, which lets a file be read in parallel.
func (s *sorter) decode(raw io.Reader) (text io.Reader, verbatim bool, err error) {
	if s.ZeroEnded {
		return raw, true, nil // file names, in which any byte may stand
	}
	const longestMark = 4
	peeker := bufio.NewReaderSize(raw, longestMark)
	head, err := peeker.Peek(longestMark)
	text = peeker
	if errors.Is(err, io.EOF) {
		// A terminal reports its end only once.
		text = bytes.NewReader(head)
	} else if err != nil {
		return nil, false, err
	}
	decoder := unicode.BOMOverride(transform.Nop)
	if decoded, _, _ := transform.Bytes(decoder, head); bytes.Equal(decoded, head) {
		return text, true, nil
	}
	decoder.Reset()
	switch mark := string(head); {
	case mark == "\xff\xfe\x00\x00":
		return nil, false, errEncoding // UTF-32
	case mark[0] == 0xff:
		decoder = &lossless{Transformer: decoder, replacement: "\xfd\xff"}
	case mark[0] == 0xfe:
		decoder = &lossless{Transformer: decoder, replacement: "\xff\xfd"}
	}
	return transform.NewReader(bufio.NewReaderSize(text, 32<<10), decoder), false, nil
}

// lossless makes a UTF-16 decoder fail where it would put U+FFFD for a stray surrogate or half a code unit:
// with -o, that would destroy the original for good.
type lossless struct {
	transform.Transformer
	replacement string // U+FFFD in the input's byte order
	pastMark    bool
}

func (l *lossless) Transform(dst, src []byte, atEOF bool) (nDst, nSrc int, err error) {
	const unit = 2
	nDst, nSrc, err = l.Transformer.Transform(dst, src, atEOF)
	in := 0
	if !l.pastMark {
		in, l.pastMark = unit, nSrc > 0
	}
	if bytes.Contains(dst[:nDst], []byte("\ufffd")) {
		for out, r := range string(dst[:nDst]) {
			if r == '\ufffd' && !bytes.HasPrefix(src[in:], []byte(l.replacement)) {
				return out, in, errEncoding
			}
			in += unit * utf16.RuneLen(r)
		}
	}
	return nDst, nSrc, err
}
