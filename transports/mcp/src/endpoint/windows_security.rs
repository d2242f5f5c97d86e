//! The Win32 calls that tie a pipe to one account. Accounts are SIDs as text, such as `S-1-5-21-…`.
#![allow(unsafe_code, reason = "neither std nor tokio wraps security descriptors")]

use std::ffi::{CStr, c_void};
use std::io;
use std::os::windows::io::{AsRawHandle, FromRawHandle, OwnedHandle};
use std::ptr::null_mut;

use tokio::net::windows::named_pipe::{NamedPipeServer, ServerOptions};
use windows_sys::Win32::Foundation::LocalFree;
use windows_sys::Win32::Security::Authorization::{
    ConvertSidToStringSidA, ConvertStringSecurityDescriptorToSecurityDescriptorW, GetSecurityInfo, SDDL_REVISION_1,
    SE_KERNEL_OBJECT,
};
use windows_sys::Win32::Security::{
    GetTokenInformation, OWNER_SECURITY_INFORMATION, PSID, SECURITY_ATTRIBUTES, TOKEN_QUERY, TOKEN_USER, TokenUser,
};
use windows_sys::Win32::System::Threading::{GetCurrentProcess, OpenProcessToken};

/// Memory that Windows allocated for us.
struct Local(*mut c_void);

impl Drop for Local {
    fn drop(&mut self) {
        // SAFETY: the pointer is null or came from LocalAlloc, and nothing else frees it.
        unsafe { LocalFree(self.0) };
    }
}

fn check(succeeded: i32) -> io::Result<()> {
    if succeeded == 0 { Err(io::Error::last_os_error()) } else { Ok(()) }
}

/// An instance that `user` owns, that nobody else may open, and that refuses other machines.
pub(super) fn create_private_pipe(name: &str, user: &str, is_first: bool) -> io::Result<NamedPipeServer> {
    let text: Vec<u16> = format!("O:{user}D:P(A;;GA;;;{user})\0").encode_utf16().collect();
    let mut descriptor = Local(null_mut());
    // SAFETY: `text` ends in NUL, and `descriptor` frees the result.
    check(unsafe {
        ConvertStringSecurityDescriptorToSecurityDescriptorW(
            text.as_ptr(),
            SDDL_REVISION_1,
            &mut descriptor.0,
            null_mut(),
        )
    })?;
    let length = size_of::<SECURITY_ATTRIBUTES>() as u32;
    let mut attributes = SECURITY_ATTRIBUTES { nLength: length, lpSecurityDescriptor: descriptor.0, bInheritHandle: 0 };
    let mut options = ServerOptions::new();
    options.first_pipe_instance(is_first).reject_remote_clients(true);
    // SAFETY: `attributes` and its descriptor are valid, and outlive the call.
    unsafe { options.create_with_security_attributes_raw(name, (&raw mut attributes).cast()) }
}

pub(super) fn current_user() -> io::Result<String> {
    let mut token = null_mut();
    // Room for a TOKEN_USER and the longest SID (68 bytes), aligned for the pointer in it.
    let (mut buffer, mut length) = ([0_u64; 16], 0);
    // SAFETY: the token is owned from its opening on. The SID lies in `buffer`, which outlives its use.
    unsafe {
        check(OpenProcessToken(GetCurrentProcess(), TOKEN_QUERY, &mut token))?;
        let token = OwnedHandle::from_raw_handle(token);
        let size = size_of_val(&buffer) as u32;
        check(GetTokenInformation(token.as_raw_handle(), TokenUser, buffer.as_mut_ptr().cast(), size, &mut length))?;
        sid_text((*buffer.as_ptr().cast::<TOKEN_USER>()).User.Sid)
    }
}

pub(super) fn owner(object: &impl AsRawHandle) -> io::Result<String> {
    let (mut sid, mut descriptor) = (null_mut(), Local(null_mut()));
    let (handle, wanted) = (object.as_raw_handle(), OWNER_SECURITY_INFORMATION);
    // SAFETY: the handle is open. The SID lies in `descriptor`, which outlives its use.
    unsafe {
        match GetSecurityInfo(
            handle,
            SE_KERNEL_OBJECT,
            wanted,
            &mut sid,
            null_mut(),
            null_mut(),
            null_mut(),
            &mut descriptor.0,
        ) {
            0 if sid.is_null() => Err(io::Error::other("it has no owner")),
            0 => sid_text(sid),
            code => Err(io::Error::from_raw_os_error(code.cast_signed())),
        }
    }
}

/// # Safety
///
/// `sid` must point to a valid SID.
unsafe fn sid_text(sid: PSID) -> io::Result<String> {
    let mut text = Local(null_mut());
    // SAFETY: on success `text` holds a string that ends in NUL.
    unsafe {
        check(ConvertSidToStringSidA(sid, (&raw mut text.0).cast()))?;
        Ok(CStr::from_ptr(text.0.cast()).to_string_lossy().into_owned())
    }
}
