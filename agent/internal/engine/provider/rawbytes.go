package provider

import (
	"bytes"
	"reflect"
	"strings"
	"unicode/utf8"
)

// A Ruby string may hold any bytes, and JSON only UTF-8. So boot.rb sends each high byte of such a string as the
// private character standInBase plus that byte.
const standInBase = 0x10FF00

// HasRawBytes is false if JSON from Ruby has no stand-ins for bytes. All of them start with the same two bytes.
func HasRawBytes(data []byte) bool { return bytes.Contains(data, []byte("\xf4\x8f")) }

// RestoreBytes puts the bytes back in every string that was decoded into what the pointer points at.
func RestoreBytes(pointer any) { restoreBytes(reflect.ValueOf(pointer)) }

func restoreBytes(v reflect.Value) {
	switch v.Kind() {
	case reflect.Pointer:
		restoreBytes(v.Elem())
	case reflect.Struct:
		for i := range v.NumField() {
			restoreBytes(v.Field(i))
		}
	case reflect.Slice:
		for i := 0; i < v.Len() && v.Type().Elem().Kind() != reflect.Uint8; i++ {
			restoreBytes(v.Index(i))
		}
	case reflect.Map:
		if v.CanSet() && !v.IsNil() {
			restored := reflect.MakeMap(v.Type())
			for key, value := range v.Seq2() {
				restored.SetMapIndex(restoredCopy(key), restoredCopy(value))
			}
			v.Set(restored)
		}
	case reflect.String:
		if v.CanSet() {
			v.SetString(withBytes(v.String()))
		}
	default:
	}
}

func restoredCopy(v reflect.Value) reflect.Value {
	settable := reflect.New(v.Type()).Elem()
	settable.Set(v)
	restoreBytes(settable)
	return settable
}

// withBytes leaves text alone that has its bytes already, because it came as base64.
func withBytes(text string) string {
	if !utf8.ValidString(text) {
		return text
	}
	var restored strings.Builder
	for _, char := range text {
		if char >= standInBase+utf8.RuneSelf {
			restored.WriteByte(byte(char - standInBase))
		} else {
			restored.WriteRune(char)
		}
	}
	return restored.String()
}
